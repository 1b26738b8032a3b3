/* Inputs that reach a limit by saying one thing many times. */
#ifndef LL_TESTS_SUPPORT_REPEATED_H
#define LL_TESTS_SUPPORT_REPEATED_H

#include <stdio.h>

#include <loadline/status.h>

/* In all three texts, ' stands for ". A # in `unit` is the number of that copy. */
typedef struct repeated {
    const char *head, *unit;
    size_t count;
    const char *tail;
} repeated;

/* An ll_write_fn. */
ll_status repeated_put(void *text, FILE *stream, ll_error *error);
/* Returns `path`. */
const char *repeated_write(const char *path, repeated text);

#endif
