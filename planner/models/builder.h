/* Building a model's graph, and matching its weights with the checkpoint on the way.
 * The builder keeps its first failure and then does nothing, so a description needs no checks. */
#ifndef LL_PLANNER_MODELS_BUILDER_H
#define LL_PLANNER_MODELS_BUILDER_H

#include "planner/graph.h"
#include "planner/workload.h"

/* What a graph depends on besides the model. */
typedef struct ll_graph_settings {
    ll_format weights; /* LL_FORMAT_NONE keeps them as they are stored */
    ll_format activations, cache;
    uint32_t ranks; /* of tensor parallelism */
    uint32_t length, block_size;
} ll_graph_settings;

typedef struct ll_builder {
    const ll_workload *workload;
    const ll_graph_settings *settings;
    uint32_t layer; /* that new nodes and tensors are named after, or LL_NONE */

    ll_graph graph;
    ll_edge *edges;
    size_t edge_count, edge_capacity, node_capacity, weight_capacity;
    bool *used; /* for each tensor of the checkpoint */
    ll_status status;
    ll_error *error;
} ll_builder;

/* A module's matrix in the whole model, and this rank's share of it. */
typedef struct ll_module {
    const char *name;
    uint32_t rows, columns;
    uint32_t own_rows, own_columns;
} ll_module;

ll_builder ll_builder_start(const ll_workload *workload, const ll_graph_settings *settings, ll_error *error);
/* Hands over the graph, which the caller frees, after a failure too. A stored tensor that no weight took is
 * a failure. */
ll_status ll_builder_finish(ll_builder *builder, ll_graph *graph);

/* Stacks the modules' weights, or for LL_WEIGHT_BIAS their biases. Returns the weight's index. */
uint32_t ll_builder_weight(ll_builder *builder, ll_weight_role role, const ll_module *modules,
                           uint32_t count);
/* A weight that is computed at load. */
uint32_t ll_builder_derived(ll_builder *builder, ll_weight_role role, uint32_t rows, uint32_t columns);

/* What a node reads. An entry that is not used is LL_NONE. */
typedef struct ll_operands {
    uint32_t inputs[LL_MOST_INPUTS];
    uint32_t weights[LL_MOST_WEIGHTS];
} ll_operands;

/* Returns the node's index. Whatever `op` leaves zero of its formats and widths follows from the operands:
 * the output is like the first input. A node with one input for each output has one row for each, too. */
uint32_t ll_builder_node(ll_builder *builder, const char *name, ll_op op, ll_operands operands);

#endif
