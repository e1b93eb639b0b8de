/* One stream file and its index, which may be removed or replaced at any time. */
#include "live/tail_state.h"

#include "base/read_at.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool spur_tail_is_gone(void)
{
    return errno == ENOENT || errno == ESTALE;
}

void spur_tail_chunk_drop(struct spur_tail_chunk *chunk)
{
    if (!chunk || --chunk->references)
        return;
    spur_tree_close(&chunk->folder, false);
    free(chunk);
}

static int open_part(const struct spur_tail_file *file, const char *before, const char *after)
{
    return spur_tree_open_file(
        &file->chunk->folder,
        spur_path_format("%s/%s%s%s", file->folder->trace.path, before, file->name, after).text,
        O_RDONLY);
}

static int open_index(const struct spur_tail_file *file)
{
    int index = open_part(file, "index/.", ".idx");
    return index < 0 && errno == ENOENT ? open_part(file, "index/", ".idx") : index;
}

/* Closes a descriptor that was opened for one use. */
static void put_back(int descriptor, int kept)
{
    int cause = errno;
    if (descriptor >= 0 && descriptor != kept)
        close(descriptor);
    errno = cause;
}

bool spur_tail_file_read(const struct spur_tail_file *file, uint64_t offset_bytes, void *bytes,
                         size_t size)
{
    size_t done = 0;
    int data = file->data >= 0 ? file->data : open_part(file, "", "");
    bool is_read = data >= 0 && spur_read_at(data, bytes, size, offset_bytes, &done);
    put_back(data, file->data);
    if (is_read && done < size)
        errno = ENOENT;
    return is_read && done == size;
}

static bool read_entries(int index, uint64_t first, struct spur_index_entry *entries, size_t *count)
{
    size_t size = 0;
    bool is_read = spur_read_at(index, entries, *count * sizeof *entries,
                                sizeof(struct spur_index_header) + first * sizeof *entries, &size);
    *count = is_read ? size / sizeof *entries : 0;
    for (size_t at = 0; at < *count * sizeof *entries; at += sizeof(uint64_t)) {
        uint64_t number;
        memcpy(&number, (char *)entries + at, sizeof number);
        number = be64toh(number);
        memcpy((char *)entries + at, &number, sizeof number);
    }
    return is_read;
}

/* The name may have come to hold another file since it was last opened. */
static int use_index(const struct spur_tail_file *file)
{
    if (file->index >= 0)
        return file->index;
    struct spur_index_entry first;
    size_t count = 1;
    int index = open_index(file);
    if (index < 0 || !file->first_begin_ns)
        return index;
    if (read_entries(index, 0, &first, &count)) {
        if (count && first.begin_cycles == file->first_begin_ns)
            return index;
        errno = ENOENT;
    }
    put_back(index, -1);
    return -1;
}

/* What a dead writer had no time to put in the index. */
static bool fill_from_head(struct spur_tail_file *file)
{
    struct spur_packet_head head;
    if (!spur_tail_file_read(file, file->next_offset_bytes, &head, sizeof head))
        return false;
    file->entries[0] =
        (struct spur_index_entry){file->next_offset_bytes, head.packet_bits, head.content_bits,
                                  head.begin_ns,           head.end_ns,      head.discarded,
                                  head.stream_class_id,    head.stream_id,   head.sequence_number};
    file->count = head.packet_bits >= 8 * sizeof head && head.content_bits <= head.packet_bits &&
                  head.begin_ns;
    return true;
}

bool spur_tail_file_fill(struct spur_tail_file *file)
{
    if (file->next < file->count)
        return true;
    int index = use_index(file);
    file->next = 0;
    file->count = index >= 0 ? SPUR_TAIL_BATCH : 0;
    bool is_read =
        index >= 0 && read_entries(index, file->entries_read, file->entries, &file->count);
    put_back(index, file->index);
    file->entries_read += file->count;
    if (!file->count && (is_read || spur_tail_is_gone()) &&
        file->tail->mark.state == SPUR_WRITER_DIED)
        is_read = fill_from_head(file);
    if (file->count) {
        const struct spur_index_entry *last = &file->entries[file->count - 1];
        file->next_offset_bytes = last->offset_bytes + last->packet_bits / 8;
        file->folder->is_fresh = true;
    }
    return is_read || spur_tail_is_gone();
}

bool spur_tail_file_skip_all(struct spur_tail_file *file)
{
    struct stat status;
    int index = use_index(file);
    bool is_known = index >= 0 && fstat(index, &status) == 0;
    put_back(index, file->index);
    if (!is_known)
        return spur_tail_is_gone();
    /* The last entry is read all the same, for where its packet ends. */
    uint64_t count = (uint64_t)status.st_size / sizeof(struct spur_index_entry);
    if (count > file->entries_read) {
        file->entries_read = count - 1;
        file->next = file->count;
    }
    bool is_read = spur_tail_file_fill(file);
    file->next = file->count;
    return is_read;
}

/* With its descriptors kept, a file can be read to its end even after a clear. */
static void keep_descriptors(struct spur_tail_file *file)
{
    if (file->tail->open_files == file->tail->options.open_files)
        return;
    file->data = open_part(file, "", "");
    if (file->data < 0)
        return;
    file->index = open_index(file);
    file->tail->open_files++;
}

struct spur_tail_file *spur_tail_file_open(struct spur_tail *tail, struct spur_tail_folder *folder,
                                           const char *name)
{
    struct spur_tail_file *file = malloc(sizeof *file + strlen(name) + 1);
    if (!file)
        return NULL;
    *file = (struct spur_tail_file){tail, tail->chunk, folder, 1, -1, -1};
    memcpy(file->name, name, strlen(name) + 1);
    file->chunk->references++;
    keep_descriptors(file);
    if (!spur_tail_file_fill(file)) {
        spur_tail_file_drop(file);
        return NULL;
    }
    file->first_begin_ns = file->count ? file->entries->begin_cycles : 0;
    return file;
}

void spur_tail_file_drop(struct spur_tail_file *file)
{
    if (--file->references)
        return;
    int cause = errno;
    file->tail->open_files -= file->data >= 0;
    put_back(file->index, -1);
    put_back(file->data, -1);
    spur_tail_chunk_drop(file->chunk);
    free(file);
    errno = cause;
}
