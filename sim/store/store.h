/* The result store: one SQLite file. docs/store.md describes its views. */
#ifndef LL_SIM_STORE_STORE_H
#define LL_SIM_STORE_STORE_H

#include <stdbool.h>

#include "base/error.h"

typedef struct ll_store ll_store;

typedef enum ll_store_access {
    LL_STORE_READ, /* the store must exist */
    LL_STORE_WRITE /* it is created, or migrated, as needed */
} ll_store_access;

/* A file that is not a store, or is one of a newer version, is refused untouched. ":memory:" keeps nothing.
 * The caller closes the store, after a failure too. */
ll_status ll_store_open(const char *path, ll_store_access access, ll_store **store, ll_error *error);
void ll_store_close(ll_store *store);

bool ll_store_keeps_nothing(const char *path);

#endif
