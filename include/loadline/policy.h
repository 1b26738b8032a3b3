/* The hints policy: picks a launch topology from the shape of one dispatch's work.
 * It allocates nothing, keeps nothing and calls no library, so another runtime can ask it on every launch. */
#ifndef LOADLINE_POLICY_H
#define LOADLINE_POLICY_H

#include <loadline/values.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Five ways to launch the same work, and two reasons to launch nothing. */
typedef enum ll_topology {
    LL_TOPOLOGY_SPARSE,
    LL_TOPOLOGY_DENSE,
    LL_TOPOLOGY_HYBRID,
    LL_TOPOLOGY_FUSED,
    LL_TOPOLOGY_MEMORY_CONSTRAINED,
    LL_TOPOLOGY_EMPTY,  /* there is no work */
    LL_TOPOLOGY_REFUSED /* the work would exceed its budget */
} ll_topology;

/* "sparse", "memory-constrained", "refused" and so on. */
const char *ll_topology_name(ll_topology topology);

typedef struct ll_thresholds {
    uint32_t sparse_density_bps;       /* up to here, sparse */
    uint32_t dense_density_bps;        /* from here, dense or fused */
    uint32_t constrained_pressure_bps; /* from here, memory-constrained */
    uint32_t hysteresis_bps;           /* how far past a threshold the previous topology stays */
    uint32_t fusable_edges;            /* fusable work has this many edges, */
    uint32_t fusable_opcodes;          /* and this many hot opcodes */
    uint32_t fusable_windows;          /* or hot windows */
    uint32_t scratch_bytes_per_item;
    uint32_t least_scratch_items;
} ll_thresholds;

extern const ll_thresholds LL_DEFAULT_THRESHOLDS;

typedef struct ll_decision {
    ll_topology topology;
    const char *rule;                   /* the name of the rule that made it, a constant */
    uint16_t density_bps, pressure_bps; /* as given, or as inferred */
    uint64_t scratch_bytes;             /* what it needs beside the resident bytes */
} ll_decision;

/* `previous` is the last topology that was launched, and is updated. It starts as LL_TOPOLOGY_EMPTY. */
ll_decision ll_choose_topology(const ll_workload_hints *hints, uint64_t queue_len,
                               const ll_thresholds *thresholds, ll_topology *previous);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
