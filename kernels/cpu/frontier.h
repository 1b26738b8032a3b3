/* Breadth-first propagation on the CPU: the passes, and the topologies that are made of them. */
#ifndef LL_KERNELS_CPU_FRONTIER_H
#define LL_KERNELS_CPU_FRONTIER_H

#include "kernels/cpu/thread_pool.h"
#include "ops/frontier.h"

#define LL_EVERY_BLOCK UINT64_MAX

/* A level in progress. Each pass adds what it finds to `next`. */
typedef struct ll_cpu_level {
    ll_thread_pool *pool;
    const ll_frontier_memory *memory;
    ll_frontier next; /* its `head` and `in_bitmap` say where a push puts what it finds */
} ll_cpu_level;

/* Pushes from `count` nodes, which about `edges` leave, into every block but the `skipped`. */
void ll_cpu_push(ll_cpu_level *level, const uint32_t *nodes, uint32_t count, uint32_t edges,
                 uint64_t skipped);
/* Pulls into the `blocks`. Afterwards `fresh` holds what it found and nothing else. */
void ll_cpu_pull(ll_cpu_level *level, uint64_t blocks);

/* Returns when the launch is done, and its frontier is in the workspace. */
void ll_cpu_propagate(ll_thread_pool *pool, const ll_propagation *launch);

#endif
