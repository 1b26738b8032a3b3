/* The files that a run started from. Runs that read the same bytes share one copy. */
#ifndef LL_SIM_STORE_INPUTS_H
#define LL_SIM_STORE_INPUTS_H

#include <stddef.h>
#include <stdint.h>

#include "sim/store/store.h"

typedef struct ll_run_input {
    const char *name;
    const void *bytes; /* NULL if the run had no such input */
    size_t size;
} ll_run_input;

/* Inside a transaction that has saved the run. */
ll_status ll_db_save_input(ll_store *store, uint64_t run_id, const ll_run_input *input, ll_error *error);

/* A copy of a run's input and a NUL, which the caller frees, or NULL if the run had none of that name. */
ll_status ll_store_read_input(ll_store *store, uint64_t run_id, const char *name, char **bytes, size_t *size,
                              ll_error *error);

#endif
