/* Whatever is recovered from damaged buffers must decode. The input lists the damage. */
#include "archive/recovery.h"
#include "archive/tree.h"
#include "base/read_at.h"

#include <fcntl.h>
#include <spur/read.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MOST_BYTES = 1 << 17
};

static struct {
    const char *name;
    unsigned char bytes[MOST_BYTES];
    size_t size;
} files[] = {{"buffers"}, {"declarations"}, {"history-0"}, {"state-0"}, {"pool-0"}, {"progress-0"}};

#define FILE_COUNT (sizeof files / sizeof *files)

static struct spur_tree scratch;
static struct spur_error error;

static void need(bool is_true)
{
    if (!is_true) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
}

static void clean_up(void)
{
    spur_tree_empty(&scratch);
    rmdir(scratch.path);
}

static void load(void)
{
    char path[] = "/tmp/spur-fuzz-XXXXXX";
    need(mkdtemp(path) && spur_tree_open(&scratch, (struct spur_access){0}, path, &error));
    atexit(clean_up);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        int file =
            open(spur_path_format(SOUND_BUFFERS "/%s", files[i].name).text, O_RDONLY | O_CLOEXEC);
        need(spur_read_at(file, files[i].bytes, MOST_BYTES, 0, &files[i].size));
        close(file);
    }
}

/* A change is a file, three bytes of offset, a count, and that many bytes. None cuts the file. */
static void write_changed(size_t index, const uint8_t *data, size_t size)
{
    int file = spur_tree_open_file(&scratch, spur_path_format("in/%s", files[index].name).text,
                                   O_WRONLY | O_CREAT);
    need(pwrite(file, files[index].bytes, files[index].size, 0) >= 0);
    for (size_t at = 0, count; at + 5 <= size; at += 5 + count) {
        off_t offset =
            (off_t)((data[at + 1] | data[at + 2] << 8 | data[at + 3] << 16) % files[index].size);
        count = MIN(data[at + 4] % 32u, size - at - 5);
        if (data[at] % FILE_COUNT == index)
            need((count ? pwrite(file, data + at + 5, count, offset) : ftruncate(file, offset)) >=
                 0);
    }
    close(file);
}

static void decode(const char *path)
{
    struct spur_reader *reader = spur_reader_open(&path, 1, NULL, &error);
    struct spur_cursor *cursor = reader ? spur_cursor_open(reader, NULL, &error) : NULL;
    const struct spur_batch *batch;
    enum spur_read_status status;
    need(cursor);
    while ((status = spur_cursor_next(cursor, &batch, &error)) == SPUR_READ_BATCH)
        for (size_t i = 0; i < batch->report_count; i++)
            need(batch->reports[i]->kind == SPUR_REPORT_LOST_EVENTS ||
                 spur_error_set(&error, "%s", batch->reports[i]->message));
    need(status == SPUR_READ_END);
    spur_cursor_close(cursor);
    spur_reader_close(reader);
}

static void ignore(void *context, const char *line)
{
    (void)context, (void)line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!scratch.path)
        load();
    spur_tree_empty(&scratch);
    for (size_t i = 0; i < FILE_COUNT; i++)
        write_changed(i, data, size);
    struct spur_recovery recovery;
    const struct spur_path output = spur_path_format("%s/out", scratch.path);
    if (spur_recover(spur_path_format("%s/in", scratch.path).text, output.text,
                     (struct spur_voice){ignore}, &recovery, &error) &&
        recovery.event_count)
        decode(output.text);
    return 0;
}
