/* An archive does not say where finishing put its last chunk, so look, with the owner's ids. */
#pragma once

#include "daemon/state.h"

/* The newest folder named BEGIN-END-NUMBER. For the caller to free; NULL if there is none. */
char *spur_find_chunk(const struct spur_session *session, uint64_t number);
