/* Routing: how many experts a batch touches, and how unevenly it loads the ranks. */
#ifndef LL_OPS_ROUTING_H
#define LL_OPS_ROUTING_H

#include "ops/work.h"

static inline double ll_routed_tokens(const ll_op *op, uint32_t rows)
{
    return (double)ll_op_rows(op, rows) / ll_op_rows_per_token(op);
}

/* The expected load of the busiest rank under the operation's topology, when the operation's extent has
 * `rows`. `skew` is the standard deviation of the experts' popularity over its mean: at 0 all are equally
 * likely. */
ll_expert_load ll_routed_load(const ll_op *op, uint32_t rows, double skew);

#endif
