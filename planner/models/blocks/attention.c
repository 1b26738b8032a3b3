/* Attention over a paged cache of keys and values: global, sliding or chunked. */
#include "planner/models/blocks/blocks.h"

static const ll_attention_shape *shape_of(const ll_builder *b)
{
    return b->model->layer[b->layer].mixer == LL_LOCAL_ATTENTION ? &b->model->local : &b->model->global;
}

static ll_op on_heads(const ll_builder *b, ll_family family)
{
    ll_op op = {.family = family,
                .heads = ll_rank_share(b, b->model->heads),
                .kv_heads = ll_rank_share(b, shape_of(b)->kv_heads),
                .head_dim = shape_of(b)->head_dim};
    if (family == LL_OP_CACHE_WRITE || family == LL_OP_ATTENTION) {
        op.block_size = b->settings->block_size;
        op.cache_format = b->settings->cache;
    }
    return op;
}

/* The queries and, where the model has them, their gates, which follow them head by head. */
static void slice_queries(const ll_builder *b, ll_slice slices[2])
{
    slices[0] = slices[1] = ll_by_heads(b, b->model->names.query, b->model->heads, shape_of(b)->head_dim);
    if (b->model->output_gate)
        ll_group_slices(slices, 2, b->model->names.query, b->model->heads);
}

static uint32_t project(ll_builder *b, uint32_t x)
{
    const ll_attention_shape *shape = shape_of(b);
    const ll_module_names *names = &b->model->names;
    ll_model_matrix matrix = ll_mixer_matrix(b, b->model->hidden);
    slice_queries(b, matrix.slices);
    matrix.slices[1] = ll_by_heads(b, "k_proj", shape->kv_heads, shape->head_dim);
    matrix.slices[2] = ll_by_heads(b, "v_proj", shape->kv_heads, shape->head_dim);
    if (names->projections != LL_SEPARATE)
        ll_group_slices(matrix.slices, 3, names->query,
                        names->projections == LL_GROUPED ? shape->kv_heads : 1);
    ll_op op = {.family = LL_OP_MATMUL, .output_width = ll_own_rows(&matrix)};
    if (shape->values_are_keys)
        matrix.slices[2].module = NULL;
    uint32_t weight = ll_builder_weight(b, &matrix);
    return ll_weighted(b, "qkv", op, x, weight, b->model->qkv_bias ? ll_builder_bias(b, &matrix) : LL_NONE);
}

static uint32_t norm_heads(ll_builder *b, uint32_t qkv)
{
    const ll_model *model = b->model;
    ll_op op = on_heads(b, LL_OP_HEAD_NORM);
    op.epsilon = (float)model->epsilon;
    op.gain_offset = (float)model->gain_offset;
    op.across_heads = model->head_norms == LL_NORM_ACROSS_HEADS;
    ll_slice query = ll_by_heads(b, "q_norm", op.across_heads ? model->heads : 1, op.head_dim);
    ll_slice key = ll_by_heads(b, "k_norm", op.across_heads ? shape_of(b)->kv_heads : 1, op.head_dim);
    uint32_t query_gain = ll_mixer_vector(b, LL_WEIGHT_GAIN, query);
    return ll_weighted(b, "head_norm", op, qkv, query_gain, ll_mixer_vector(b, LL_WEIGHT_GAIN, key));
}

static uint32_t rotate(ll_builder *b, uint32_t qkv)
{
    const ll_rope *rope = &shape_of(b)->rope;
    ll_op op = on_heads(b, LL_OP_ROTARY);
    uint32_t width = ll_rope_width(rope, op.head_dim);
    op.rotary_dim = width == op.head_dim ? 0 : width;
    op.interleaved = rope->interleaved;
    uint32_t table = ll_builder_rotary(b, b->model->layer[b->layer].mixer, rope, width);
    return ll_weighted(b, "rotary", op, qkv, table, LL_NONE);
}

static uint32_t attend(ll_builder *b, uint32_t qkv)
{
    const ll_model *model = b->model;
    ll_op op = on_heads(b, LL_OP_ATTENTION);
    op.output_width = op.heads * op.head_dim;
    op.window = shape_of(b)->window;
    op.chunked = shape_of(b)->chunked;
    op.scale = (float)(model->attention_scale / (model->scale_by_layer ? b->layer + 1 : 1));
    op.limit = (float)model->attention_limit;
    uint32_t sinks = LL_NONE;
    if (model->names.sinks)
        sinks = ll_mixer_vector(b, LL_WEIGHT_BIAS, ll_by_heads(b, model->names.sinks, model->heads, 1));
    uint32_t cached = ll_unary(b, "kv_cache", on_heads(b, LL_OP_CACHE_WRITE), qkv);
    return ll_weighted(b, "attention", op, cached, sinks, LL_NONE);
}

static uint32_t gate_heads(ll_builder *b, uint32_t x, uint32_t heads)
{
    ll_slice queries[2];
    ll_model_matrix matrix = ll_mixer_matrix(b, b->model->hidden);
    slice_queries(b, queries);
    matrix.slices[0] = queries[1];
    uint32_t gate = ll_linear(b, "head_gates", &matrix, b->model->qkv_bias, x);
    return ll_gate(b, "attention_gate", LL_SIGMOID, queries[1].own_rows, heads, gate);
}

uint32_t ll_attention_block(ll_builder *b, uint32_t x)
{
    const ll_model *model = b->model;
    const ll_attention_shape *shape = shape_of(b);
    b->graph.kv_bytes_per_token +=
        ll_elements_bytes(b->settings->cache, UINT64_C(2) * shape->kv_heads * shape->head_dim);
    uint32_t y = project(b, x);
    if (model->head_norms)
        y = norm_heads(b, y);
    if (!model->layer[b->layer].unrotated)
        y = rotate(b, y);
    y = attend(b, y);
    if (model->output_gate)
        y = gate_heads(b, x, y);
    return ll_mixer_output(b, "attention_output", model->names.attention_output, model->heads,
                           shape->head_dim, y);
}
