/* The hints of a model's steps.
 *
 * The graph's nodes are the (layer, expert) slots, the queue is those in use, and the edges are the routed
 * (token, expert) pairs of all layers. A dense layer is one expert that every token goes to. */
#ifndef LL_SIM_POLICY_STEP_HINTS_H
#define LL_SIM_POLICY_STEP_HINTS_H

#include "planner/plan.h"
#include "sim/policy/hot_windows.h"

/* Follows one replay, to learn which shapes recur. */
typedef struct ll_step_hinter {
    const ll_memory_plan *plan;
    double routing_skew;
    uint32_t hot_opcodes;   /* the families that a step launches more than once */
    ll_hot_windows windows; /* of tokens */
} ll_step_hinter;

typedef struct ll_step_hints {
    ll_workload_hints hints;
    uint64_t queue_len;
} ll_step_hints;

ll_step_hinter ll_step_hinter_start(const ll_memory_plan *plan, double routing_skew);

/* `experts_used` is what the executor counted. Where it is 0, the expected number takes its place. Free
 * blocks do not count as resident. */
ll_step_hints ll_step_hinter_next(ll_step_hinter *hinter, uint32_t tokens, uint32_t kv_blocks,
                                  uint32_t experts_used);

#endif
