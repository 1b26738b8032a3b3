/* Saving work that has dispatches and no requests: a graph's traversal, or a trace of hints. */
#ifndef LL_SIM_STORE_DISPATCHES_H
#define LL_SIM_STORE_DISPATCHES_H

#include <loadline/values.h>

#include "sim/store/store.h"

typedef struct ll_named_memory {
    const char *name, *family;
    ll_node_memory memory;
} ll_named_memory;

typedef struct ll_dispatch_record {
    uint64_t queue_len;
    ll_workload_hints hints;
    const char *topology, *rule;
    uint64_t start_ns, predicted_ns, measured_ns;
} ll_dispatch_record;

typedef struct ll_saved_dispatches {
    const ll_named_memory *nodes;
    size_t node_count;
    size_t count;
    ll_dispatch_record (*describe)(void *source, size_t index); /* called for each index in turn */
    void *source;
} ll_saved_dispatches;

/* Inside a transaction that has saved the run. */
ll_status ll_db_save_dispatches(ll_store *store, uint64_t run_id, const ll_saved_dispatches *saved,
                                ll_error *error);

#endif
