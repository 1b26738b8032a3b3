/* The workspace of each family, on each kind of processor. */
#include "ops/workspace.h"

#include "base/size.h"
#include "ops/batch.h"
#include "ops/gpu_workspace.h"

/* Each thread widens a panel of 64 rows of weights, at most 512 deep, and gates or accumulates through a tile
 * of 512 rows. Grouped experts copy up to 384 routes together. */
static uint64_t cpu_product_floats(const ll_op *op, uint64_t threads)
{
    bool tiled = op->epilogue == LL_GATES || op->epilogue == LL_ACCUMULATES;
    bool grouped = op->family == LL_OP_EXPERTS && op->topology == LL_TOPOLOGY_HYBRID;
    return threads * 64 * (ll_min(op->input_width, 512) + (tiled ? 512 : 0)) +
           (grouped ? 384 * ((uint64_t)op->input_width + op->output_width) : 0);
}

/* Each thread holds 64 keys or values and 96 queries, each query with its scores, its sum of values, its
 * maximum and its weight. A step's decodes are split into at most 16 parts, as on a GPU. */
static uint64_t cpu_attention_floats(const ll_op *op, uint64_t threads)
{
    uint64_t head = ll_round_up(op->head_dim, 16);
    uint64_t tiles = ll_mul(threads, 64 * head + 96 * (head + 64 + head + 2));
    return ll_add(tiles, ll_mul(UINT64_C(16) * op->heads, op->head_dim + UINT64_C(2)));
}

static uint64_t cpu_floats(const ll_op *op, uint64_t threads)
{
    switch (op->family) {
    case LL_OP_MATMUL:
    case LL_OP_EXPERTS:
        return cpu_product_floats(op, threads);
    case LL_OP_ATTENTION:
        return cpu_attention_floats(op, threads);
    case LL_OP_ABSORB:
    case LL_OP_LATENT_ATTENTION:
    case LL_OP_EXPAND: /* a panel of weights or of latents */
        return threads * 64 * LL_MOST_HEAD_DIM;
    case LL_OP_DELTA_RULE:
    case LL_OP_STATE_SPACE: /* one head's state */
        return threads * op->head_dim * op->value_dim;
    default:
        return 0;
    }
}

uint64_t ll_op_workspace_bytes(const ll_op *op, const ll_limits *limits, ll_processor processor)
{
    if (op->family == LL_OP_INPUT)
        return ll_batch_bytes(limits);
    if (op->family == LL_OP_ROUTE)
        return op->experts;
    /* What the other ranks send lands beside the tensor that it is added to. */
    if (op->family == LL_OP_ALL_REDUCE)
        return ll_elements_bytes(op->output_format, ll_mul(ll_op_rows(op, limits->tokens), op->output_width));
    return processor.sm ? ll_gpu_workspace_bytes(op, limits, processor)
                        : ll_mul(cpu_floats(op, processor.units), sizeof(float));
}
