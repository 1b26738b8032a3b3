/* A model's dimensions, as its config.json gives them. */
#ifndef LL_PLANNER_MODELS_MODEL_H
#define LL_PLANNER_MODELS_MODEL_H

#include "base/json.h"
#include "ops/operation.h"
#include "planner/models/rope.h"

enum {
    LL_MOST_LAYERS = 1024,
    LL_MOST_WIDTH = 1 << 24,
    LL_MOST_LENGTH = 1 << 30
};

/* What a family's checkpoints call each module. A tensor is PREFIX MODULE.weight or .bias, and one of a
 * layer is PREFIX LAYERS.N.MODULE.weight. */
typedef struct ll_module_names {
    const char *prefix, *layers;
    const char *tokens, *positions, *final_norm;
    const char *attention_norm, *query_norm, *key_norm, *attention_output;
    const char *query, *key, *value;         /* without key and value, `query` holds all three */
    const char *mlp_norm, *gate, *up, *down; /* without a gate, the activation is not gated */
    bool transposed;                         /* a layer's matrices are stored [in, out] */
    const char *const *buffers; /* endings of stored tensors that are not weights; NULL ends the list */
} ll_module_names;

typedef struct ll_model {
    const struct ll_architecture *architecture;
    ll_format format;
    char quantization[32]; /* the checkpoint's method, or empty */

    uint32_t vocabulary, hidden, intermediate, layers;
    uint32_t heads, kv_heads, head_dim;
    uint32_t max_length;
    uint32_t windows[LL_MOST_LAYERS]; /* 0 for a layer that attends to everything */

    ll_family norm;
    double epsilon;
    ll_activation activation;
    ll_rope rope; /* unless the positions are learned */
    double attention_scale;
    bool scale_by_layer; /* layer i divides that by i + 1 */
    bool tied, head_norms, qkv_bias, attention_output_bias, mlp_bias;
} ll_model;

typedef struct ll_architecture {
    const char *model_type;
    const ll_module_names *names;
    void (*read)(ll_json_reader *config, ll_model *model);
} ll_architecture;

extern const ll_architecture ll_gpt2, ll_llama, ll_mistral, ll_qwen2, ll_qwen3;

/* Reads a config's text. An architecture that is not known is refused by name. `path` is for messages. */
ll_status ll_model_parse(const char *text, size_t length, const char *path, ll_model *model, ll_error *error);

/* For the architectures' readers: a dimension from 1 to `most`. A fallback of 0 makes the key required. */
uint32_t ll_config_size(ll_json_reader *config, const char *key, uint32_t most, uint32_t fallback);
ll_activation ll_config_activation(ll_json_reader *config, const char *key, const char *fallback);

#endif
