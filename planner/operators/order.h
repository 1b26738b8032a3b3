/* Choosing the order of the nodes, to lower the most bytes alive at once. */
#ifndef LL_PLANNER_OPERATORS_ORDER_H
#define LL_PLANNER_OPERATORS_ORDER_H

#include "planner/operators/liveness.h"

/* Replaces `order` only by one with a lower peak. Its effort is counted in steps, so the answer is the same
 * on every machine. `is_optimal` says whether it proved that no order is better. */
ll_status ll_lower_the_peak(ll_liveness *liveness, uint32_t *order, bool *is_optimal, ll_error *error);

#endif
