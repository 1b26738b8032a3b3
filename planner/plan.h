/* The memory plan: where every byte of one device goes. The simulator prices it, and the executor obeys it.
 */
#ifndef LL_PLANNER_PLAN_H
#define LL_PLANNER_PLAN_H

#include <loadline/values.h>

#include "planner/runs.h"
#include "planner/settings.h"

typedef enum ll_verdict {
    LL_FITS,
    LL_TIGHT, /* the margin, either way, is within the uncertainty of the driver's share */
    LL_FAILS
} ll_verdict;

typedef struct ll_totals {
    uint64_t stored, derived, activations, workspace, state;
    uint64_t driver; /* the driver's own, and what alignment and the allocator's granularity add */
    uint64_t device;
} ll_totals;

/* The plan is one allocation. These are offsets into it. */
typedef struct ll_layout {
    uint64_t *weights; /* for each weight */
    uint64_t *caches;  /* for each node that writes a cache */
    uint64_t arena;
    uint64_t workspaces[LL_FAMILY_COUNT];
    uint64_t bytes;
} ll_layout;

enum {
    LL_RUN_COUNT = 3
};

typedef struct ll_memory_plan {
    const ll_workload *workload;
    ll_device device;
    ll_plan_settings settings;
    ll_graph_settings resolved;
    ll_limits limits;
    ll_kernel_target target;

    ll_graph graph;
    ll_plan_run runs[LL_RUN_COUNT]; /* the last one covers every step */
    const ll_plan_run *peak_run;
    ll_node_memory *nodes;
    uint64_t workspace_bytes[LL_FAMILY_COUNT];
    ll_layout layout;
    ll_totals totals;

    uint64_t block_bytes; /* of one block of the KV pool, in all layers */
    uint32_t blocks;
    uint64_t kv_pool_tokens;
    uint64_t budget_bytes;
    uint64_t needed_bytes; /* the total, were the pool just large enough for the longest sequence */
    ll_verdict verdict;
} ll_memory_plan;

/* Plans, and validates the result. A plan that does not fit is still made. The workload must outlive the
 * plan, which must not be moved. The caller frees it, after a failure too. */
ll_status ll_memory_plan_make(const ll_workload *workload, const ll_device *device,
                              const ll_plan_settings *settings, ll_memory_plan *plan, ll_error *error);
void ll_memory_plan_free(ll_memory_plan *plan);

const char *ll_verdict_name(ll_verdict verdict);
/* The sequence that the pool must be able to hold. */
uint32_t ll_plan_longest_tokens(const ll_memory_plan *plan);

#endif
