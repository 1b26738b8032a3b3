/* What the store is told of work that has dispatches and no requests: a graph's traversal, or a trace of
 * hints. */
#ifndef LL_SIM_STORE_DISPATCHES_H
#define LL_SIM_STORE_DISPATCHES_H

#include <loadline/values.h>

#include "base/record.h"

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
    const ll_field *traversal_fields; /* of a graph's figures; NULL for hints */
    const void *traversal;
} ll_saved_dispatches;

#endif
