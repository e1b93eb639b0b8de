#include "ctf/metadata.h"

#include "ctf/ctf2/fragments.h"
#include "ctf/parse/packets.h"
#include "ctf/tsdl/blocks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_size(struct spur_error *error)
{
    return spur_error_set(error, "the metadata is larger than the limit of %zu MiB",
                          SPUR_METADATA_MAX_BYTES >> 20);
}

static bool starts_with(const struct spur_source *source, const char *prefix)
{
    return source->size >= strlen(prefix) && memcmp(source->text, prefix, strlen(prefix)) == 0;
}

/* Takes off what editors and file systems put around the text. */
static bool trim_text(struct spur_source *source)
{
    if (starts_with(source, "\xEF\xBB\xBF")) {
        source->text += 3;
        source->size -= 3;
    }
    if (starts_with(source, "\xFF\xFE") || starts_with(source, "\xFE\xFF"))
        return spur_source_fail(source, 0, "the metadata is UTF-16 text; save it as UTF-8");

    size_t length = strnlen(source->text, source->size);
    if (length == source->size)
        return true;
    /* The rest is all zero if it equals itself shifted by one byte. */
    const char *zeros = source->text + length;
    if (memcmp(zeros, zeros + 1, source->size - length - 1) != 0)
        return spur_source_fail(source, length, "a zero byte is not text");
    source->size = length;
    spur_source_note(source, length, "zero bytes follow the text; they are ignored");
    return true;
}

static bool parse_text(struct spur_source *source, const struct spur_metadata_packets *packets)
{
    if (!trim_text(source))
        return false;
    source->budget = SPUR_METADATA_BASE_FIELDS + SPUR_METADATA_FIELDS_PER_BYTE * source->size;

    size_t first = 0;
    while (first < source->size && strchr(" \t\r\n", source->text[first]))
        first++;
    if (first == source->size)
        return spur_source_fail(source, first, "the metadata is empty");
    if (source->text[first] == SPUR_CTF2_SEPARATOR || source->text[first] == '{')
        return spur_ctf2_parse(source);
    return spur_tsdl_parse(source, packets);
}

static bool parse_bytes(struct spur_source *source)
{
    if (!spur_metadata_is_packetized(source->text, source->size))
        return parse_text(source, NULL);

    struct spur_buffer text = {0};
    struct spur_metadata_packets packets;
    bool parsed = spur_metadata_unwrap(source->text, source->size, &text, &packets, source->error);
    if (parsed) {
        source->text = text.bytes;
        source->size = text.size;
        if (packets.stray_bytes)
            spur_source_note(source, SPUR_NOWHERE,
                             "stray bytes follow the last packet; they are ignored");
        parsed = parse_text(source, &packets);
    }
    spur_buffer_release(&text);
    return parsed;
}

struct spur_trace_class *spur_metadata_parse(const void *bytes, size_t size,
                                             struct spur_error *error)
{
    if (size > SPUR_METADATA_MAX_BYTES) {
        refuse_size(error);
        return NULL;
    }
    struct spur_source source = {.text = size ? bytes : "",
                                 .size = size,
                                 .trace = spur_trace_class_create(),
                                 .error = error};
    if (source.trace && parse_bytes(&source))
        return source.trace;
    if (!source.trace)
        spur_error_no_memory(error);
    spur_trace_class_destroy(source.trace);
    return NULL;
}

/* Read, not mapped: a recorder may be appending to the file, or something may truncate it. */
static bool read_descriptor(int descriptor, struct spur_buffer *bytes, struct spur_error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return spur_error_from_errno(error, "cannot read");
    if (!S_ISREG(status.st_mode))
        return spur_error_set(error, "not a regular file");
    if ((uint64_t)status.st_size > SPUR_METADATA_MAX_BYTES)
        return refuse_size(error);

    size_t size = status.st_size;
    if (!SPUR_ARRAY_RESERVE(bytes->bytes, bytes->capacity, size + 1))
        return spur_error_no_memory(error);
    while (bytes->size < size) {
        ssize_t count = read(descriptor, bytes->bytes + bytes->size, size - bytes->size);
        if (count == 0)
            break;
        if (count > 0)
            bytes->size += count;
        else if (errno != EINTR)
            return spur_error_from_errno(error, "cannot read");
    }
    return true;
}

static bool read_file(const char *path, struct spur_buffer *bytes, struct spur_error *error)
{
    /* O_NONBLOCK keeps a FIFO of that name from hanging the open. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return spur_error_from_errno(error, "cannot open");
    bool done = read_descriptor(descriptor, bytes, error);
    close(descriptor);
    return done;
}

struct spur_trace_class *spur_metadata_load(const char *path, struct spur_error *error)
{
    struct spur_buffer bytes = {0};
    struct spur_trace_class *trace_class = NULL;
    if (read_file(path, &bytes, error))
        trace_class = spur_metadata_parse(bytes.bytes, bytes.size, error);
    if (!trace_class)
        spur_error_prefix(error, "%s", path);
    spur_buffer_release(&bytes);
    return trace_class;
}

static bool append_text(const struct spur_buffer *bytes, struct spur_buffer *text,
                        struct spur_error *error)
{
    struct spur_metadata_packets packets;
    if (spur_metadata_is_packetized(bytes->bytes, bytes->size))
        return spur_metadata_unwrap(bytes->bytes, bytes->size, text, &packets, error);
    spur_buffer_append(text, bytes->bytes, bytes->size);
    return !text->failed || spur_error_no_memory(error);
}

bool spur_metadata_load_text(const char *path, struct spur_buffer *text, struct spur_error *error)
{
    struct spur_buffer bytes = {0};
    bool done = read_file(path, &bytes, error) && append_text(&bytes, text, error);
    spur_buffer_release(&bytes);
    return done || spur_error_prefix(error, "%s", path);
}
