/* How much scratch memory each operation's kernel may use. The planner reserves it; kernels stay inside it.
 */
#ifndef LL_OPS_WORKSPACE_H
#define LL_OPS_WORKSPACE_H

#include <stdint.h>

#include "ops/step.h"

/* Every tensor, weight and workspace starts at a multiple of this, as cuBLASLt assumes. */
enum {
    LL_ALIGNMENT = 256
};

/* What the kernels run on. */
typedef struct ll_processor {
    uint32_t sm;    /* a GPU's compute capability times ten; 0 for a CPU */
    uint32_t units; /* a GPU's multiprocessors, or a CPU's threads */
} ll_processor;

/* Enough for any step within `limits`. May be LL_OVERFLOW. */
uint64_t ll_op_workspace_bytes(const ll_op *op, const ll_limits *limits, ll_processor processor);

#endif
