/*
 * What a store keeps under `shm_path` besides its rings, so that they can be recovered. Without a
 * `shm_path` these do nothing. A failure is said once, and recording goes on.
 */
#pragma once

#include "archive/store.h"

void spur_buffer_files_add_kind(struct spur_store *store, const struct spur_stream_kind *kind);

/* Appends new declarations, before any process can have been told of them. */
void spur_buffer_files_declare(struct spur_store *store);

/* After the catalog has forgotten its text. */
void spur_buffer_files_declare_anew(struct spur_store *store);

void spur_buffer_files_remove(struct spur_store *store);

/* Before and after a piece is stored, so that recovery can tell whether its chunks count. */
void spur_pool_file_note_taking(const struct spur_piece_origin *origin,
                                const struct spur_slice *slice);
void spur_pool_file_note_taken(const struct spur_piece_origin *origin,
                               const struct spur_slice *slice);
