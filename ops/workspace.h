/* The scratch memory of each operation's kernel. The planner reserves it, and the kernel stays inside it. */
#ifndef LL_OPS_WORKSPACE_H
#define LL_OPS_WORKSPACE_H

#include <stdint.h>

#include "ops/processor.h"
#include "ops/step.h"

/* Every tensor, weight and workspace starts at a multiple of this, as cuBLASLt assumes. */
enum {
    LL_ALIGNMENT = 256
};

/* Enough for any step within `limits`. May be LL_OVERFLOW. */
uint64_t ll_op_workspace_bytes(const ll_op *op, const ll_limits *limits, ll_processor processor);

#endif
