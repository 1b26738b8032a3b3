/* The workspace of each family, on each kind of processor. */
#include "ops/workspace.h"

#include "base/size.h"
#include "ops/batch.h"

static uint64_t gpu_workspace(const ll_op *op, const ll_limits *limits, ll_processor gpu)
{
    /* What NVIDIA recommends for cuBLASLt: 32 MiB from Hopper on. */
    if (op->family == LL_OP_MATMUL)
        return gpu.sm >= 90 ? 32 * LL_MIB : 4 * LL_MIB;
    if (op->family != LL_OP_ATTENTION)
        return 0;
    /* Decode splits contexts until every multiprocessor has two parts. A part leaves, for each head, an f32
     * sum of values with its maximum and its weight. */
    uint64_t parts = limits->sequences + UINT64_C(2) * gpu.units;
    return ll_mul(ll_mul(parts, op->heads), (op->head_dim + UINT64_C(2)) * sizeof(float));
}

uint64_t ll_op_workspace_bytes(const ll_op *op, const ll_limits *limits, ll_processor processor)
{
    if (op->family == LL_OP_INPUT)
        return ll_batch_bytes(limits);
    return processor.sm ? gpu_workspace(op, limits, processor) : 0;
}
