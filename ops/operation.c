/* The table of operation families. */
#include "ops/operation.h"

#include "base/size.h"

static const struct {
    const char *name;
    bool in_place;
} families[LL_FAMILY_COUNT] = {
    [LL_OP_INPUT] = {"input", false},
    [LL_OP_EMBEDDING] = {"embedding", false},
    [LL_OP_RMS_NORM] = {"rms_norm", false},
    [LL_OP_LAYER_NORM] = {"layer_norm", false},
    [LL_OP_HEAD_NORM] = {"head_norm", true},
    [LL_OP_MATMUL] = {"matmul", false},
    [LL_OP_ROTARY] = {"rotary", true},
    [LL_OP_CACHE_WRITE] = {"cache_write", true},
    [LL_OP_ATTENTION] = {"attention", false},
    [LL_OP_ACTIVATION] = {"activation", true},
    [LL_OP_ADD] = {"add", true},
    [LL_OP_SELECT] = {"select", false},
    [LL_OP_ARGMAX] = {"argmax", false},
    [LL_OP_ALL_REDUCE] = {"all_reduce", true},
    [LL_OP_ALL_GATHER] = {"all_gather", false},
};

const char *ll_family_name(ll_family family)
{
    return families[family].name;
}

bool ll_op_in_place(const ll_op *op)
{
    return families[op->family].in_place && op->input_width == op->output_width;
}

bool ll_op_equal(const ll_op *a, const ll_op *b)
{
    return a->family == b->family && a->extent == b->extent && a->input_width == b->input_width &&
           a->output_width == b->output_width && a->input_format == b->input_format &&
           a->output_format == b->output_format && a->weight_formats[0] == b->weight_formats[0] &&
           a->weight_formats[1] == b->weight_formats[1] && a->heads == b->heads &&
           a->kv_heads == b->kv_heads && a->head_dim == b->head_dim && a->window == b->window &&
           a->block_size == b->block_size && a->cache_format == b->cache_format && a->scale == b->scale &&
           a->epsilon == b->epsilon && a->activation == b->activation && a->gated == b->gated &&
           a->ranks == b->ranks;
}

uint64_t ll_op_block_bytes(const ll_op *op)
{
    uint64_t per_token = ll_mul(2, ll_mul(op->kv_heads, op->head_dim));
    return ll_elements_bytes(op->cache_format, ll_mul(per_token, op->block_size));
}
