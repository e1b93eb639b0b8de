#include "archive/buffer_files.h"

#include "archive/stored.h"
#include "wire/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct spur_pool_file {
    struct spur_store *store;
    uint64_t number;
    struct spur_file progress;
};

static struct spur_path path_of(const struct spur_store *store, const char *name)
{
    return spur_path_format("%s%s", store->prefix, name);
}

static void complain(const struct spur_store *store, const char *name)
{
    struct spur_error error;
    spur_tree_error(&store->archive->buffers, "write", path_of(store, name).text, &error);
    spur_archive_complain(store->archive, SPUR_COMPLAINT_BUFFERS, &error);
}

static bool describe(struct spur_store *store)
{
    const struct spur_archive *archive = store->archive;
    if (store->description.path)
        return true;
    struct spur_stored_trace stored = {SPUR_STORED_HEAD};
    char *output =
        spur_archive_has_output(archive) ? realpath(archive->output.folder.path, NULL) : NULL;
    if (output)
        snprintf(stored.output, sizeof stored.output, "%s/%s", output, store->prefix);
    free(output);
    return spur_file_replace(&store->description, &archive->buffers,
                             path_of(store, SPUR_STORED_TRACE).text, &stored, sizeof stored);
}

void spur_buffer_files_add_kind(struct spur_store *store, const struct spur_stream_kind *kind)
{
    struct spur_stored_name name = {""};
    if (!store->archive->buffers.path)
        return;
    /* First, as the description is what makes the folder one to recover. */
    spur_buffer_files_declare(store);
    snprintf(name.text, sizeof name.text, "%s", kind->name);
    if (!describe(store) ||
        !spur_file_write(&store->description,
                         sizeof(struct spur_stored_trace) + kind->id * sizeof name, &name,
                         sizeof name))
        complain(store, SPUR_STORED_TRACE);
    spur_file_rest(&store->description);
}

/* Each batch of text ends with its NUL, which shows that it is whole. */
void spur_buffer_files_declare(struct spur_store *store)
{
    const struct spur_buffer *text = &store->catalog.text;
    struct spur_error error;
    if (!store->archive->buffers.path)
        return;
    if (!spur_catalog_generate(&store->catalog, &error)) {
        spur_archive_complain(store->archive, SPUR_COMPLAINT_BUFFERS, &error);
        return;
    }
    bool is_new = !store->declarations.path;
    if (!(is_new ? spur_file_replace(&store->declarations, &store->archive->buffers,
                                     path_of(store, SPUR_STORED_DECLARATIONS).text, text->bytes,
                                     text->size + 1)
                 : spur_file_append(&store->declarations, &store->declarations_size,
                                    text->bytes + store->declared_text_size,
                                    text->size - store->declared_text_size + 1))) {
        complain(store, SPUR_STORED_DECLARATIONS);
        return;
    }
    if (is_new)
        store->declarations_size = text->size + 1;
    store->declared_text_size = text->size;
}

void spur_buffer_files_declare_anew(struct spur_store *store)
{
    if (!store->declarations.path)
        return;
    spur_file_close(&store->declarations);
    spur_buffer_files_declare(store);
}

void spur_buffer_files_remove(struct spur_store *store)
{
    const struct spur_tree *buffers = &store->archive->buffers;
    spur_file_remove(&store->description);
    spur_file_close(&store->declarations);
    if (buffers->path && *store->prefix)
        spur_tree_remove(
            buffers, spur_path_format("%.*s", (int)strlen(store->prefix) - 1, store->prefix).text);
}

bool spur_archive_has_pool_files(const struct spur_archive *archive)
{
    return archive->buffers.path;
}

static struct spur_path numbered(const struct spur_pool_file *file, const char *name)
{
    return spur_path_format("%s%s%" PRIu64, file->store->prefix, name, file->number);
}

struct spur_pool_file *spur_store_create_pool_file(struct spur_store *store, uint32_t channel,
                                                   int32_t pid,
                                                   const struct spur_pool_geometry *geometry,
                                                   int *descriptor, struct spur_error *error)
{
    const struct spur_tree *buffers = &store->archive->buffers;
    const struct spur_stored_progress stored = {SPUR_STORED_HEAD,
                                                channel,
                                                pid,
                                                geometry->chunk_size,
                                                geometry->chunk_count,
                                                geometry->lane_count,
                                                geometry->max_extent,
                                                spur_now_ns()};
    struct spur_pool_file *file = calloc(1, sizeof *file);
    if (!file) {
        spur_error_no_memory(error);
        return NULL;
    }
    *file = (struct spur_pool_file){store, store->archive->pool_count++};
    *descriptor = spur_tree_open_file(buffers, numbered(file, SPUR_STORED_POOL).text,
                                      O_RDWR | O_CREAT | O_EXCL);
    if (*descriptor >= 0 && ftruncate(*descriptor, (off_t)spur_pool_size(geometry)) == 0 &&
        spur_file_replace(&file->progress, buffers, numbered(file, SPUR_STORED_PROGRESS).text,
                          &stored, sizeof stored))
        return file;

    spur_tree_error(buffers, "create", numbered(file, SPUR_STORED_POOL).text, error);
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    spur_pool_file_remove(file);
    return NULL;
}

void spur_pool_file_remove(struct spur_pool_file *file)
{
    if (!file)
        return;
    /* A pool counts only with its progress, so that goes first. */
    spur_file_remove(&file->progress);
    spur_tree_remove(&file->store->archive->buffers, numbered(file, SPUR_STORED_POOL).text);
    free(file);
}

static void write_lane(const struct spur_piece_origin *origin, const struct spur_stored_lane *lane,
                       size_t from)
{
    uint64_t offset = sizeof(struct spur_stored_progress) + (uint64_t)origin->lane * sizeof *lane;
    if (origin->file && !spur_file_write(&origin->file->progress, offset + from,
                                         (const char *)lane + from, sizeof *lane - from))
        complain(origin->file->store, SPUR_STORED_PROGRESS "*");
}

void spur_pool_file_note_taking(const struct spur_piece_origin *origin,
                                const struct spur_slice *slice)
{
    const struct spur_stored_lane lane = {.taking_class_id = slice->head.class_id,
                                          .taking_tid = slice->head.tid,
                                          .taking_begin_ns = slice->head.begin_ns,
                                          .taking_end_ns = slice->head.end_ns,
                                          .taking_last_event_ns = slice->last_event_ns,
                                          .taking_lost = origin->lost};
    write_lane(origin, &lane, offsetof(struct spur_stored_lane, taking_class_id));
}

void spur_pool_file_note_taken(const struct spur_piece_origin *origin,
                               const struct spur_slice *slice)
{
    const struct spur_stored_lane lane = {slice->last_event_ns, origin->lost,
                                          origin->next_sequence};
    write_lane(origin, &lane, lane.last_event_ns ? 0 : offsetof(struct spur_stored_lane, lost));
}
