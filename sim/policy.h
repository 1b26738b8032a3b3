/* Launch policies, and the hints that describe a model's step to one. */
#ifndef LL_SIM_POLICY_H
#define LL_SIM_POLICY_H

#include "planner/plan.h"

typedef struct ll_policy {
    const char *name;
    const char *topology; /* that it launches a model without experts in */
} ll_policy;

/* The first is the default. */
ll_names ll_policy_names(void);
const ll_policy *ll_policy_at(size_t index);

/* The nodes are the (layer, expert) slots and the edges the routed (token, expert) pairs. A dense layer is
 * one expert that every token goes to, so every node is in the queue. Free blocks do not count as resident.
 */
ll_workload_hints ll_step_hints(const ll_memory_plan *plan, uint32_t tokens, uint32_t kv_blocks);

#endif
