/* Building a model's graph. */
#include "planner/models/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/size.h"

static bool has_room(ll_builder *builder, bool reserved)
{
    if (!reserved && builder->status == LL_OK)
        builder->status = LL_NO_MEMORY(builder->error);
    return builder->status == LL_OK;
}

ll_builder ll_builder_start(const ll_workload *workload, const ll_graph_settings *settings, ll_error *error)
{
    ll_builder builder = {.workload = workload, .settings = settings, .layer = LL_NONE, .error = error};
    builder.used = ll_array(workload->checkpoint.count, sizeof *builder.used);
    has_room(&builder, builder.used);
    return builder;
}

static ll_status check_stored(const ll_stored_tensor *stored, uint32_t rank, const uint64_t shape[2],
                              ll_error *error)
{
    if (stored->format == LL_FORMAT_NONE)
        return LL_REFUSE(error, "%s: %s is %s, and only F32, F16 and BF16 are supported", stored->path,
                         stored->name, stored->dtype);
    if (stored->rank == rank && memcmp(stored->shape, shape, rank * sizeof *shape) == 0)
        return LL_OK;
    char has[200] = "";
    char wants[48] = "";
    for (uint32_t i = 0; i < stored->rank; i++)
        ll_append(has, sizeof has, "%s%" PRIu64, i ? ", " : "", stored->shape[i]);
    for (uint32_t i = 0; i < rank; i++)
        ll_append(wants, sizeof wants, "%s%" PRIu64, i ? ", " : "", shape[i]);
    return LL_REFUSE(error, "%s does not match config.json: the shape of %s is [%s], not [%s]", stored->path,
                     stored->name, has, wants);
}

static ll_status find_stored(ll_builder *builder, const ll_weight *weight, const ll_module *module,
                             const ll_stored_tensor **stored)
{
    const ll_checkpoint *checkpoint = &builder->workload->checkpoint;
    const ll_module_names *names = builder->workload->model.architecture->names;
    char name[128] = "";
    if (builder->layer != LL_NONE)
        ll_append(name, sizeof name, "%s.%u.", names->layers, builder->layer);
    ll_append(name, sizeof name, "%s.%s", module->name, weight->role == LL_WEIGHT_BIAS ? "bias" : "weight");
    *stored = ll_checkpoint_find(checkpoint, names->prefix, name);
    if (!*stored)
        return LL_REFUSE(builder->error,
                         "the checkpoint in %s does not match config.json: it has no tensor %s",
                         builder->workload->folder.text, name);
    builder->used[*stored - checkpoint->tensors] = true;
    uint64_t shape[2] = {module->rows, module->columns};
    uint64_t transposed[2] = {module->columns, module->rows};
    uint32_t rank = weight->role == LL_WEIGHT_GAIN || weight->role == LL_WEIGHT_BIAS ? 1 : 2;
    return check_stored(*stored, rank, weight->transposed ? transposed : shape, builder->error);
}

/* A float format replaces every weight's. A quantized one leaves embeddings, the head and vectors alone. */
static ll_format format_of(const ll_builder *builder, const ll_weight *weight)
{
    ll_format chosen = builder->settings->weights;
    if (ll_format_is_float(chosen) || (chosen != LL_FORMAT_NONE && weight->role == LL_WEIGHT_MATRIX))
        return chosen;
    return weight->parts[0].stored ? weight->parts[0].stored->format : builder->workload->model.format;
}

static uint32_t add_weight(ll_builder *builder, ll_weight weight)
{
    ll_graph *graph = &builder->graph;
    if (!has_room(builder, LL_RESERVE(graph->weights, builder->weight_capacity, graph->weight_count + 1U)))
        return LL_NONE;
    graph->weights[graph->weight_count] = weight;
    return graph->weight_count++;
}

uint32_t ll_builder_weight(ll_builder *builder, ll_weight_role role, const ll_module *modules, uint32_t count)
{
    bool bias = role == LL_WEIGHT_BIAS;
    ll_weight weight = {
        .role = role,
        .columns = bias ? 1 : modules[0].own_columns,
        .part_count = count,
        .transposed = role == LL_WEIGHT_MATRIX && builder->workload->model.architecture->names->transposed,
    };
    for (uint32_t i = 0; i < count; i++) {
        weight.parts[i].rows = modules[i].own_rows;
        builder->graph.parameters =
            ll_add(builder->graph.parameters, ll_mul(modules[i].rows, bias ? 1 : modules[i].columns));
        if (builder->status == LL_OK && builder->workload->checkpoint.count > 0)
            builder->status = find_stored(builder, &weight, &modules[i], &weight.parts[i].stored);
    }
    weight.format = format_of(builder, &weight);
    return add_weight(builder, weight);
}

uint32_t ll_builder_derived(ll_builder *builder, ll_weight_role role, uint32_t rows, uint32_t columns)
{
    return add_weight(builder, (ll_weight){role, LL_F32, columns, {{rows, NULL}}, 1, false});
}

static void follow_input(ll_op *op, const ll_op *input)
{
    op->input_width = input->output_width;
    op->input_format = input->output_format;
    if (input->extent == LL_PER_OUTPUT)
        op->extent = LL_PER_OUTPUT;
    if (op->output_width == 0)
        op->output_width = op->input_width;
    if (op->output_format == LL_FORMAT_NONE)
        op->output_format = op->input_format;
}

uint32_t ll_builder_node(ll_builder *builder, const char *name, ll_op op, ll_operands operands)
{
    ll_graph *graph = &builder->graph;
    if (!has_room(builder, LL_RESERVE(graph->nodes, builder->node_capacity, graph->node_count + 1U) &&
                               LL_RESERVE(builder->edges, builder->edge_capacity,
                                          builder->edge_count + LL_MOST_INPUTS)))
        return LL_NONE;
    uint32_t index = graph->node_count++;
    ll_node *node = &graph->nodes[index];
    *node = (ll_node){.op = op, .cache = LL_NONE, .first_edge = (uint32_t)builder->edge_count};
    if (builder->layer == LL_NONE)
        ll_copy(node->name, sizeof node->name, name);
    else
        snprintf(node->name, sizeof node->name, "layers.%u.%s", builder->layer, name);

    for (uint32_t i = 0; i < LL_MOST_WEIGHTS; i++) {
        node->weights[i] = operands.weights[i];
        if (operands.weights[i] != LL_NONE)
            node->op.weight_formats[i] = graph->weights[operands.weights[i]].format;
    }
    while (node->input_count < LL_MOST_INPUTS && operands.inputs[node->input_count] != LL_NONE)
        builder->edges[builder->edge_count++] = (ll_edge){operands.inputs[node->input_count++], index};
    if (node->input_count > 0)
        follow_input(&node->op, &graph->nodes[operands.inputs[0]].op);
    if (op.family == LL_OP_CACHE_WRITE)
        node->cache = index;
    if (op.family == LL_OP_ATTENTION)
        node->cache = operands.inputs[0];
    return index;
}

static bool is_not_a_weight(const ll_model *model, const char *name)
{
    for (const char *const *ending = model->architecture->names->buffers; *ending; ending++)
        if (ll_ends_with(name, *ending))
            return true;
    return model->tied && strcmp(name, "lm_head.weight") == 0;
}

static ll_status check_all_used(const ll_builder *builder)
{
    const ll_checkpoint *checkpoint = &builder->workload->checkpoint;
    for (size_t i = 0; i < checkpoint->count; i++)
        if (!builder->used[i] && !is_not_a_weight(&builder->workload->model, checkpoint->tensors[i].name))
            return LL_REFUSE(builder->error, "%s does not match config.json, which has no place for %s",
                             checkpoint->tensors[i].path, checkpoint->tensors[i].name);
    return LL_OK;
}

ll_status ll_builder_finish(ll_builder *builder, ll_graph *graph)
{
    ll_status status = builder->status == LL_OK ? check_all_used(builder) : builder->status;
    if (status == LL_OK)
        status = ll_graph_connect(&builder->graph, builder->edges, builder->edge_count, builder->error);
    *graph = builder->graph;
    free(builder->edges);
    free(builder->used);
    return status;
}
