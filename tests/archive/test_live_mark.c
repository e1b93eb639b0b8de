/* What a follower can learn of an archive. */
#include "support/unit.h"

#include "archive/live_mark.h"
#include "archive/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE "uid/0/64-bit"

static struct spur_error error;
static struct spur_path folder;
static struct spur_archive *archive;
static struct spur_follower *follower;

static int set_up(void **state)
{
    (void)state;
    folder = spur_path_format("/tmp/spur-live-XXXXXX");
    return !mkdtemp(folder.text);
}

static int tear_down(void **state)
{
    (void)state;
    struct spur_tree tree;
    spur_follower_close(follower);
    assert_true(spur_tree_open(&tree, (struct spur_access){0}, folder.text, &error));
    spur_tree_empty(&tree);
    spur_tree_close(&tree, false);
    return rmdir(folder.text);
}

static void start(bool is_flat)
{
    archive = spur_archive_create(
        &(struct spur_archive_options){"live", folder.text, .ctf_version = 1, .is_flat = is_flat},
        &error);
    assert_non_null(archive);
    assert_true(
        spur_archive_define_channel(archive, 0, &(struct spur_archive_channel){"c"}, &error));
}

static void write_packet(void)
{
    spur_store_take_losses(spur_archive_hold_store(archive, &(struct spur_trace_key){0}, &error), 0,
                           1, 1, 1, 1000);
}

static void follow(const char *below)
{
    assert_true(
        spur_follower_open(spur_path_format("%s/%s", folder.text, below).text, &follower, &error));
}

static struct spur_live_mark read_mark(void)
{
    struct spur_live_mark mark;
    assert_true(spur_follower_read(follower, &mark, &error));
    return mark;
}

static bool chunk_has(uint64_t chunk, const char *path)
{
    int descriptor = spur_follower_open_chunk(follower, chunk);
    assert_true(descriptor >= 0);
    bool has = faccessat(descriptor, path, F_OK, 0) == 0;
    close(descriptor);
    return has;
}

static void test_a_flat_archive_from_start_to_end(void **state)
{
    (void)state;
    follow("");
    assert_null(follower);
    start(true);
    assert_false(spur_archive_is_followed(archive));
    follow("");
    assert_true(spur_archive_is_followed(archive));
    assert_int_equal(read_mark().state, SPUR_WRITER_ALIVE);

    write_packet();
    spur_archive_flush(archive, 77);
    assert_int_equal(read_mark().complete_until_ns, 77);
    assert_int_equal(read_mark().new_files, 1);
    assert_true(chunk_has(0, "index/.c_0.idx"));
    spur_archive_flush(archive, 78);
    assert_int_equal(read_mark().complete_until_ns, 78);
    assert_int_equal(read_mark().new_files, 1);

    spur_archive_close(archive, false);
    assert_int_equal(read_mark().state, SPUR_WRITER_FINISHED);
    assert_true(chunk_has(0, "index/c_0.idx"));
    assert_false(chunk_has(0, "index/.c_0.idx") || chunk_has(0, SPUR_LIVE_MARK_NAME));
}

static void test_chunks_are_found_wherever_they_went(void **state)
{
    (void)state;
    char *path;
    start(false);
    write_packet();
    follow("ust/" TRACE);
    assert_string_equal(spur_follower_part(follower), TRACE);
    assert_true(spur_archive_rotate(archive, &path, &error));
    assert_int_equal(read_mark().chunk, 1);
    assert_true(chunk_has(0, TRACE "/c_0") && chunk_has(1, TRACE "/metadata"));
    assert_false(chunk_has(1, TRACE "/c_0"));

    struct spur_follower *other;
    assert_true(spur_follower_open(path, &other, &error));
    assert_null(other);
    free(path);

    assert_true(spur_archive_clear(archive, &error) &&
                spur_archive_regenerate_metadata(archive, &error));
    assert_int_equal(read_mark().regenerations, 1);
    assert_int_equal(spur_follower_open_chunk(follower, 1), -1);
    assert_int_equal(errno, ENOENT);
    spur_archive_close(archive, false);
    assert_true(chunk_has(2, TRACE "/metadata"));
}

static void test_a_follower_that_leaves(void **state)
{
    (void)state;
    start(false);
    follow("");
    assert_string_equal(spur_follower_part(follower), ".");
    assert_false(chunk_has(0, "uid"));
    spur_follower_close(follower);
    follower = NULL;
    assert_false(spur_archive_is_followed(archive));
    spur_archive_close(archive, false);
}

static void test_a_writer_that_dies(void **state)
{
    (void)state;
    pid_t writer = fork();
    if (writer == 0) {
        start(false);
        _exit(0);
    }
    waitpid(writer, NULL, 0);
    follow("");
    assert_int_equal(read_mark().state, SPUR_WRITER_DIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_flat_archive_from_start_to_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_chunks_are_found_wherever_they_went, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_follower_that_leaves, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_writer_that_dies, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
