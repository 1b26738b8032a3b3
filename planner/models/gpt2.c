/* GPT-2: learned positions, LayerNorm, biases everywhere, and matrices stored transposed. */
#include <math.h>

#include "planner/models/model.h"

static const ll_module_names names = {
    .prefix = "transformer.",
    .layers = "h",
    .tokens = "wte",
    .positions = "wpe",
    .final_norm = "ln_f",
    .attention_norm = "ln_1",
    .query = "attn.c_attn",
    .attention_output = "attn.c_proj",
    .mlp_norm = "ln_2",
    .up = "mlp.c_fc",
    .down = "mlp.c_proj",
    .transposed = true,
    .buffers = (const char *const[]){".attn.bias", ".attn.masked_bias", NULL},
};

static void read_gpt2(ll_json_reader *config, ll_model *model)
{
    model->vocabulary = ll_config_size(config, "vocab_size", LL_MOST_WIDTH, 0);
    model->hidden = ll_config_size(config, "n_embd", LL_MOST_WIDTH / 4, 0);
    model->intermediate = ll_config_size(config, "n_inner", LL_MOST_WIDTH, 4 * model->hidden);
    model->layers = ll_config_size(config, "n_layer", LL_MOST_LAYERS, 0);
    model->heads = model->kv_heads = ll_config_size(config, "n_head", LL_MOST_WIDTH, 0);
    model->head_dim = model->hidden / model->heads;
    model->max_length = ll_config_size(config, "n_positions", LL_MOST_LENGTH, 1024);

    model->norm = LL_OP_LAYER_NORM;
    model->epsilon = ll_json_real(config, "layer_norm_epsilon", 1e-5);
    model->activation = ll_config_activation(config, "activation_function", "gelu_new");
    model->attention_scale = ll_json_flag(config, "scale_attn_weights", true) ? 1 / sqrt(model->head_dim) : 1;
    model->scale_by_layer = ll_json_flag(config, "scale_attn_by_inverse_layer_idx", false);
    model->tied = ll_json_flag(config, "tie_word_embeddings", true);
    model->qkv_bias = model->attention_output_bias = model->mlp_bias = true;

    if (model->hidden % model->heads != 0)
        ll_json_refuse(config, "n_head (%u) does not divide n_embd (%u)", model->heads, model->hidden);
    if (ll_json_flag(config, "add_cross_attention", false))
        ll_json_refuse(config, "add_cross_attention is not supported");
}

const ll_architecture ll_gpt2 = {"gpt2", &names, read_gpt2};
