/* The graph of a workload on one device: a DAG in igraph whose nodes are operations and whose edges carry
 * tensors. A node writes one tensor, so a tensor goes by the index of its node. */
#ifndef LL_PLANNER_GRAPH_H
#define LL_PLANNER_GRAPH_H

#include "ops/step.h"
#include "planner/checkpoint.h"

#define LL_NONE UINT32_MAX

typedef enum ll_weight_role {
    LL_WEIGHT_MATRIX, /* the only role that is quantized */
    LL_WEIGHT_TABLE,  /* an embedding, or the head */
    LL_WEIGHT_GAIN,
    LL_WEIGHT_BIAS,
    LL_WEIGHT_ROTARY /* derived, not stored */
} ll_weight_role;

/* The rows that one tensor of the checkpoint gives to a weight. */
typedef struct ll_weight_part {
    uint32_t rows;
    const ll_stored_tensor *stored; /* NULL without a checkpoint */
} ll_weight_part;

enum {
    LL_MOST_PARTS = 3
};

/* A row-major matrix on the device. A vector is one column. */
typedef struct ll_weight {
    ll_weight_role role;
    ll_format format;
    uint32_t columns;
    ll_weight_part parts[LL_MOST_PARTS]; /* one below the other, so that one matmul serves them all */
    uint32_t part_count;
    bool transposed; /* in the checkpoint */
} ll_weight;

typedef struct ll_node {
    char name[48];
    ll_op op;
    uint32_t weights[LL_MOST_WEIGHTS]; /* indices, or LL_NONE */
    uint32_t cache;                    /* the cache_write node whose cache it uses, or LL_NONE */
    uint32_t first_edge, input_count;  /* its incoming edges are consecutive, in the order of its inputs */
} ll_node;

typedef struct ll_graph {
    struct ll_dag *dag;
    ll_node *nodes;
    uint32_t node_count;
    uint32_t *order; /* the nodes, as they execute */
    ll_weight *weights;
    uint32_t weight_count;
    uint64_t parameters, kv_bytes_per_token,
        state_bytes_per_sequence; /* of the whole model, however it is split */
} ll_graph;

typedef struct ll_edge {
    uint32_t from, to;
} ll_edge;

/* Puts the edges into igraph, and orders the nodes. A cycle is refused. */
ll_status ll_graph_connect(ll_graph *graph, const ll_edge *edges, size_t count, ll_error *error);
void ll_graph_free(ll_graph *graph);

/* The node that writes input `index` of `node`. */
uint32_t ll_graph_input(const ll_graph *graph, uint32_t node, uint32_t index);

/* Both may be LL_OVERFLOW. */
uint64_t ll_weight_bytes(const ll_weight *weight);
uint64_t ll_tensor_bytes(const ll_op *op, ll_rows rows);

#endif
