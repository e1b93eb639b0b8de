/* How Spur's libraries say what went wrong. */
#ifndef SPUR_ERROR_H
#define SPUR_ERROR_H

/* The caller provides it; a function fills it in only when it fails. */
struct spur_error {
    char message[1024]; /* one line: what, where, and what to do */
};

#endif
