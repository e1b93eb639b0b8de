/* The pages behind a pool's chunks. A fresh one costs a writer as much as a hundred events. */
#pragma once

#include "recorder/pool.h"

/* Gives pages to the next chunks to be taken: the more, the more this round drains. */
void spur_pool_warm_up(struct spur_pool *pool, uint64_t round_bytes);

/* For a chunk that no writer has, or can take. */
void spur_pool_release_pages(struct spur_pool *pool, uint32_t index);
