/* scenes FOLDER VERSION SCENE: writes one of a few traces, for the tests to look at from outside.
 */
#include "write/require.h"

#include <spur/write.h>
#include <sys/resource.h>

enum {
    STREAM_COUNT = 3000
};

static const struct spur_ctf_field number = {"n"};

static void write_losses(struct spur_ctf_writer *writer)
{
    const struct spur_ctf_event_class *tick =
        spur_ctf_add_event_class(writer, "tick", NULL, 0, NULL, &last_error);
    struct spur_ctf_stream *stream = spur_ctf_add_stream(writer, NULL, &last_error);
    REQUIRE(spur_ctf_discard(stream, 10, 3, &last_error));
    REQUIRE(spur_ctf_write(stream, tick, 20, NULL, 0, &last_error));
    REQUIRE(spur_ctf_discard(stream, 30, 4, &last_error));
    REQUIRE(!spur_ctf_discard(stream, 29, 9, &last_error));
    REQUIRE(spur_ctf_write(stream, tick, 40, NULL, 0, &last_error));
    REQUIRE(spur_ctf_discard(stream, 50, 5, &last_error));
}

static void write_one(struct spur_ctf_writer *writer,
                      const struct spur_ctf_stream_class_options *options)
{
    const struct spur_ctf_value five = spur_ctf_unsigned(5);
    const struct spur_ctf_stream_class *class =
        spur_ctf_add_stream_class(writer, options, &last_error);
    const struct spur_ctf_event_class_options event = {sizeof event, SPUR_CTF_HAS_LOG_LEVEL, class,
                                                       .log_level = 4};
    const struct spur_ctf_stream_options stream = {sizeof stream, class, "my stream"};
    REQUIRE(class);
    REQUIRE(spur_ctf_write(
        spur_ctf_add_stream(writer, &stream, &last_error),
        spur_ctf_add_event_class(writer, "a \"b\"\\ é", &number, 1, &event, &last_error), 250,
        &five, 1, &last_error));
}

static void write_described(struct spur_ctf_writer *writer)
{
    const struct spur_ctf_clock_options clock = {sizeof clock,
                                                 .frequency = 1000,
                                                 .offset_seconds = 100,
                                                 .offset_cycles = 2500,
                                                 .description = "a \"slow\" one",
                                                 .uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"};
    REQUIRE(spur_ctf_add_environment(writer, "hostname", spur_ctf_string("bóx"), &last_error));
    REQUIRE(spur_ctf_add_environment(writer, "vpid", spur_ctf_signed(-7), &last_error));
    const struct spur_ctf_stream_class_options options = {
        sizeof options, .clock = spur_ctf_add_clock(writer, "slow", &clock, &last_error)};
    write_one(writer, &options);
}

/* 120 MB, of which no stream has enough to fill a packet. Prints the most memory used, in KiB. */
static void write_crowd(struct spur_ctf_writer *writer)
{
    static struct spur_ctf_stream *streams[STREAM_COUNT];
    const struct spur_ctf_field text = {"text", SPUR_KIND_STRING, .length = 4000};
    const struct spur_ctf_value value = spur_ctf_string("x");
    const struct spur_ctf_event_class *class =
        spur_ctf_add_event_class(writer, "e", &text, 1, NULL, &last_error);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        streams[i] = spur_ctf_add_stream(writer, NULL, &last_error);
    for (size_t i = 0; i < 10 * (size_t)STREAM_COUNT; i++)
        REQUIRE(spur_ctf_write(streams[i % STREAM_COUNT], class, i, &value, 1, &last_error));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

int main(int count, char **words)
{
    REQUIRE(count == 4);
    const struct spur_ctf_writer_options options = {sizeof options,
                                                    *words[2] == '2' ? SPUR_CTF_VERSION_2 : 0};
    const struct spur_ctf_stream_class_options untimed = {sizeof untimed, SPUR_CTF_NO_CLOCK};
    struct spur_ctf_writer *writer = spur_ctf_writer_open(words[1], &options, &last_error);
    REQUIRE(writer);
    if (strcmp(words[3], "losses") == 0)
        write_losses(writer);
    else if (strcmp(words[3], "described") == 0)
        write_described(writer);
    else if (strcmp(words[3], "untimed") == 0)
        write_one(writer, &untimed);
    else if (strcmp(words[3], "crowd") == 0)
        write_crowd(writer);
    REQUIRE(spur_ctf_writer_close(writer, &last_error));
    return 0;
}
