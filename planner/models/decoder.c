/* The graph of a decoder-only transformer.
 * Under tensor parallelism each rank has a share of the heads, the MLP's width and the vocabulary. */
#include "planner/models/decoder.h"

#include "base/size.h"

typedef struct decoder {
    ll_builder builder;
    const ll_model *model;
    const ll_module_names *names;
    const ll_graph_settings *settings;
    uint32_t heads, kv_heads, intermediate, vocabulary; /* this rank's */
    uint32_t token_table, rotary_table;
} decoder;

static ll_operands weighted(uint32_t x, uint32_t weight, uint32_t second_weight)
{
    return (ll_operands){{x, LL_NONE, LL_NONE}, {weight, second_weight}};
}

static uint32_t unary(decoder *d, const char *name, ll_op op, uint32_t x)
{
    return ll_builder_node(&d->builder, name, op, weighted(x, LL_NONE, LL_NONE));
}

static uint32_t vector(decoder *d, ll_weight_role role, const char *module, uint32_t width)
{
    return ll_builder_weight(&d->builder, role, &(ll_module){module, width, 1, width, 1}, 1);
}

static uint32_t norm(decoder *d, const char *name, const char *module, uint32_t x)
{
    ll_op op = {.family = d->model->norm, .epsilon = (float)d->model->epsilon};
    uint32_t gain = vector(d, LL_WEIGHT_GAIN, module, d->model->hidden);
    uint32_t bias =
        op.family == LL_OP_LAYER_NORM ? vector(d, LL_WEIGHT_BIAS, module, d->model->hidden) : LL_NONE;
    return ll_builder_node(&d->builder, name, op, weighted(x, gain, bias));
}

static uint32_t linear(decoder *d, const char *name, const ll_module *modules, uint32_t count, bool biased,
                       uint32_t x)
{
    ll_op op = {.family = LL_OP_MATMUL};
    for (uint32_t i = 0; i < count; i++)
        op.output_width += modules[i].own_rows;
    uint32_t matrix = ll_builder_weight(&d->builder, LL_WEIGHT_MATRIX, modules, count);
    uint32_t bias = biased ? ll_builder_weight(&d->builder, LL_WEIGHT_BIAS, modules, count) : LL_NONE;
    return ll_builder_node(&d->builder, name, op, weighted(x, matrix, bias));
}

static uint32_t all_reduce(decoder *d, const char *name, uint32_t x)
{
    uint32_t ranks = d->settings->ranks;
    return ranks > 1 ? unary(d, name, (ll_op){.family = LL_OP_ALL_REDUCE, .ranks = ranks}, x) : x;
}

static uint32_t add(decoder *d, const char *name, uint32_t residual, uint32_t x)
{
    return ll_builder_node(&d->builder, name, (ll_op){.family = LL_OP_ADD},
                           (ll_operands){{residual, x, LL_NONE}, {LL_NONE, LL_NONE}});
}

static ll_op on_heads(const decoder *d, ll_family family)
{
    ll_op op = {.family = family, .heads = d->heads, .kv_heads = d->kv_heads, .head_dim = d->model->head_dim};
    if (family == LL_OP_CACHE_WRITE || family == LL_OP_ATTENTION) {
        op.block_size = d->settings->block_size;
        op.cache_format = d->settings->cache;
    }
    return op;
}

static uint32_t project_qkv(decoder *d, uint32_t x)
{
    const ll_model *m = d->model;
    ll_module parts[] = {
        {d->names->query, m->heads * m->head_dim, m->hidden, d->heads * m->head_dim, m->hidden},
        {d->names->key, m->kv_heads * m->head_dim, m->hidden, d->kv_heads * m->head_dim, m->hidden},
        {d->names->value, m->kv_heads * m->head_dim, m->hidden, d->kv_heads * m->head_dim, m->hidden},
    };
    if (d->names->key)
        return linear(d, "qkv", parts, 3, m->qkv_bias, x);
    parts[0].rows += 2 * parts[1].rows;
    parts[0].own_rows += 2 * parts[1].own_rows;
    return linear(d, "qkv", parts, 1, m->qkv_bias, x);
}

static uint32_t head_norm(decoder *d, uint32_t qkv)
{
    ll_op op = on_heads(d, LL_OP_HEAD_NORM);
    op.epsilon = (float)d->model->epsilon;
    uint32_t query_gain = vector(d, LL_WEIGHT_GAIN, d->names->query_norm, op.head_dim);
    uint32_t key_gain = vector(d, LL_WEIGHT_GAIN, d->names->key_norm, op.head_dim);
    return ll_builder_node(&d->builder, "head_norm", op, weighted(qkv, query_gain, key_gain));
}

static uint32_t attention_block(decoder *d, uint32_t layer, uint32_t residual)
{
    const ll_model *m = d->model;
    uint32_t x = project_qkv(d, norm(d, "attention_norm", d->names->attention_norm, residual));
    if (m->head_norms)
        x = head_norm(d, x);
    if (d->rotary_table != LL_NONE)
        x = ll_builder_node(&d->builder, "rotary", on_heads(d, LL_OP_ROTARY),
                            weighted(x, d->rotary_table, LL_NONE));
    x = unary(d, "kv_cache", on_heads(d, LL_OP_CACHE_WRITE), x);

    ll_op attend = on_heads(d, LL_OP_ATTENTION);
    attend.output_width = d->heads * m->head_dim;
    attend.window = m->windows[layer];
    attend.scale = (float)(m->attention_scale / (m->scale_by_layer ? layer + 1 : 1));
    x = unary(d, "attention", attend, x);

    ll_module output = {d->names->attention_output, m->hidden, m->heads * m->head_dim, m->hidden,
                        attend.output_width};
    x = linear(d, "attention_output", &output, 1, m->attention_output_bias, x);
    return add(d, "attention_add", residual, all_reduce(d, "attention_reduce", x));
}

static uint32_t mlp_block(decoder *d, uint32_t residual)
{
    const ll_model *m = d->model;
    ll_module gate_up[] = {
        {d->names->gate, m->intermediate, m->hidden, d->intermediate, m->hidden},
        {d->names->up, m->intermediate, m->hidden, d->intermediate, m->hidden},
    };
    ll_module down = {d->names->down, m->hidden, m->intermediate, m->hidden, d->intermediate};
    ll_op activate = {.family = LL_OP_ACTIVATION,
                      .output_width = d->intermediate,
                      .activation = m->activation,
                      .gated = d->names->gate != NULL};
    uint32_t x = norm(d, "mlp_norm", d->names->mlp_norm, residual);
    x = activate.gated ? linear(d, "gate_up", gate_up, 2, m->mlp_bias, x)
                       : linear(d, "up", &gate_up[1], 1, m->mlp_bias, x);
    x = linear(d, "down", &down, 1, m->mlp_bias, unary(d, "activation", activate, x));
    return add(d, "mlp_add", residual, all_reduce(d, "mlp_reduce", x));
}

static uint32_t vocabulary_table(decoder *d, const char *module)
{
    const ll_model *m = d->model;
    return ll_builder_weight(&d->builder, LL_WEIGHT_TABLE,
                             &(ll_module){module, m->vocabulary, m->hidden, d->vocabulary, m->hidden}, 1);
}

static uint32_t embed(decoder *d)
{
    const ll_model *m = d->model;
    ll_module learned = {d->names->positions, m->max_length, m->hidden, m->max_length, m->hidden};
    d->token_table = vocabulary_table(d, d->names->tokens);
    uint32_t positions =
        learned.name ? ll_builder_weight(&d->builder, LL_WEIGHT_TABLE, &learned, 1) : LL_NONE;
    d->rotary_table =
        learned.name ? LL_NONE
                     : ll_builder_derived(&d->builder, LL_WEIGHT_ROTARY, d->settings->length, m->head_dim);

    uint32_t input = unary(d, "input", (ll_op){.family = LL_OP_INPUT}, LL_NONE);
    ll_op op = {
        .family = LL_OP_EMBEDDING, .output_width = m->hidden, .output_format = d->settings->activations};
    uint32_t x = ll_builder_node(&d->builder, "embedding", op, weighted(input, d->token_table, positions));
    return all_reduce(d, "embedding_reduce", x);
}

static void sample(decoder *d, uint32_t x)
{
    uint32_t ranks = d->settings->ranks;
    x = unary(d, "select", (ll_op){.family = LL_OP_SELECT, .extent = LL_PER_OUTPUT}, x);
    x = norm(d, "final_norm", d->names->final_norm, x);
    uint32_t head = d->model->tied ? d->token_table : vocabulary_table(d, "lm_head");
    ll_op logits = {.family = LL_OP_MATMUL, .output_width = d->vocabulary, .output_format = LL_F32};
    x = ll_builder_node(&d->builder, "head", logits, weighted(x, head, LL_NONE));
    if (ranks > 1)
        x = unary(d, "head_gather",
                  (ll_op){.family = LL_OP_ALL_GATHER, .output_width = d->vocabulary * ranks, .ranks = ranks},
                  x);
    unary(d, "argmax", (ll_op){.family = LL_OP_ARGMAX, .output_width = 1}, x);
}

ll_status ll_decoder_graph(const ll_workload *workload, const ll_graph_settings *settings, ll_graph *graph,
                           ll_error *error)
{
    const ll_model *model = &workload->model;
    uint32_t ranks = settings->ranks;
    *graph = (ll_graph){0};
    /* With more ranks than KV heads, each head is replicated. */
    if (model->heads % ranks != 0 || (model->kv_heads % ranks != 0 && ranks % model->kv_heads != 0))
        return LL_REFUSE(error, "--tp %u cannot split %u heads and %u KV heads evenly", ranks, model->heads,
                         model->kv_heads);
    decoder d = {
        .builder = ll_builder_start(workload, settings, error),
        .model = model,
        .names = model->architecture->names,
        .settings = settings,
        .heads = model->heads / ranks,
        .kv_heads = (uint32_t)ll_ceil_div(model->kv_heads, ranks),
        .intermediate = (uint32_t)ll_ceil_div(model->intermediate, ranks),
        .vocabulary = (uint32_t)ll_ceil_div(model->vocabulary, ranks),
    };
    uint32_t x = embed(&d);
    for (uint32_t layer = 0; layer < model->layers; layer++) {
        d.builder.layer = layer;
        x = mlp_block(&d, attention_block(&d, layer, x));
    }
    d.builder.layer = LL_NONE;
    sample(&d, x);
    d.builder.graph.kv_bytes_per_token =
        ll_elements_bytes(settings->cache, UINT64_C(2) * model->layers * model->kv_heads * model->head_dim);
    return ll_builder_finish(&d.builder, graph);
}
