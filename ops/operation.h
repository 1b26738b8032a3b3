/* Operations: what a graph node computes. The planner sizes them, the cost model prices them and the
 * backends execute them, all from this one description.
 *
 * A tensor is row-major and dense, with a row for each token. A "qkv" row is `heads` queries, then
 * `kv_heads` keys, then `kv_heads` values, each `head_dim` wide. Query head h uses KV head
 * h / (heads / kv_heads). Below, x and x2 are the inputs, y is the output, and w and w2 are the weights. */
#ifndef LL_OPS_OPERATION_H
#define LL_OPS_OPERATION_H

#include <stdbool.h>
#include <stdint.h>

#include "ops/format.h"

/* A family is one kernel. Its nodes share one workspace. */
typedef enum ll_family {
    LL_OP_INPUT,       /* launches nothing: its workspace is the step's packed batch */
    LL_OP_EMBEDDING,   /* y = w[token], plus w2[position] if there is a w2 */
    LL_OP_RMS_NORM,    /* y = x / sqrt(mean(x^2) + epsilon) * w */
    LL_OP_LAYER_NORM,  /* y = (x - mean) / sqrt(variance + epsilon) * w + w2 */
    LL_OP_HEAD_NORM,   /* on qkv, in place: the RMS norm of each query by w and of each key by w2 */
    LL_OP_MATMUL,      /* y = x w^T, plus w2 if there is one; w is [output_width, input_width] */
    LL_OP_ROTARY,      /* on qkv, in place: turns the pairs (i, i + head_dim / 2) of each query and key.
                          w is f32 [position, head_dim]: a position's cosines, then its sines */
    LL_OP_CACHE_WRITE, /* copies the keys and values of qkv into the paged cache; y is x */
    LL_OP_ATTENTION,   /* causal softmax(scale * q k^T) v, with q from qkv and k and v from the cache */
    LL_OP_ACTIVATION,  /* y = f(x), in place; or, gated, f(first half of x) * second half */
    LL_OP_ADD,         /* y = x + x2, in place */
    LL_OP_SELECT,      /* y = the rows of x that produce a token */
    LL_OP_ARGMAX,      /* y = the uint32 index of the first largest element of x */
    LL_OP_ALL_REDUCE,  /* y = the sum of x over the ranks, in place */
    LL_OP_ALL_GATHER,  /* y = the x of every rank, side by side */
    LL_FAMILY_COUNT
} ll_family;

/* How many rows an operation writes. */
typedef enum ll_extent {
    LL_PER_TOKEN, /* one for each new token of the step */
    LL_PER_OUTPUT /* one for each sequence that produces a token */
} ll_extent;

typedef enum ll_activation {
    LL_SILU,
    LL_GELU_TANH,
    LL_GELU_ERF,
    LL_RELU
} ll_activation;

enum {
    LL_MOST_INPUTS = 2,
    LL_MOST_WEIGHTS = 2,
    LL_MOST_HEAD_DIM = 512
};

/* A field that its family does not use is zero. */
typedef struct ll_op {
    ll_family family;
    ll_extent extent;
    uint32_t input_width, output_width;
    ll_format input_format, output_format;     /* argmax's uint32 counts as LL_F32 */
    ll_format weight_formats[LL_MOST_WEIGHTS]; /* LL_FORMAT_NONE where there is no such weight */

    uint32_t heads, kv_heads, head_dim;
    uint32_t window;     /* attention sees this many tokens, its own included; 0 = all */
    uint32_t block_size; /* tokens in one block of the cache */
    ll_format cache_format;
    float scale;

    float epsilon;
    ll_activation activation;
    bool gated;
    uint32_t ranks;
} ll_op;

const char *ll_family_name(ll_family family);
/* True if the output takes the place of the first input. */
bool ll_op_in_place(const ll_op *op);
bool ll_op_equal(const ll_op *a, const ll_op *b);

/* One layer's cache is an array of blocks of this size, holding the keys and values of `block_size` tokens.
 * The layout inside a block is the backend's own. A block is reused without being cleared. */
uint64_t ll_op_block_bytes(const ll_op *op);

#endif
