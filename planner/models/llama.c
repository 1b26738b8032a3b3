/* Llama, and the families that differ from it in a few settings: Mistral, Qwen2 and Qwen3.
 * An absent key takes the default that transformers gives it. */
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "planner/models/model.h"

static const ll_module_names names = {
    .prefix = "model.",
    .layers = "layers",
    .tokens = "embed_tokens",
    .final_norm = "norm",
    .attention_norm = "input_layernorm",
    .query = "self_attn.q_proj",
    .key = "self_attn.k_proj",
    .value = "self_attn.v_proj",
    .query_norm = "self_attn.q_norm",
    .key_norm = "self_attn.k_norm",
    .attention_output = "self_attn.o_proj",
    .mlp_norm = "post_attention_layernorm",
    .gate = "mlp.gate_proj",
    .up = "mlp.up_proj",
    .down = "mlp.down_proj",
    .buffers = (const char *const[]){".rotary_emb.inv_freq", NULL},
};

/* 0 means "derive it from the other dimensions". */
typedef struct defaults {
    uint32_t kv_heads, head_dim, max_length;
} defaults;

/* Some keys mean one thing when absent and another when null. */
static bool is_absent(const ll_json_reader *config, const char *key)
{
    return !json_object_object_get_ex(config->object, key, NULL);
}

static void read_shared(ll_json_reader *config, ll_model *model, defaults absent)
{
    model->vocabulary = ll_config_size(config, "vocab_size", LL_MOST_WIDTH, 0);
    model->hidden = ll_config_size(config, "hidden_size", LL_MOST_WIDTH, 0);
    model->intermediate = ll_config_size(config, "intermediate_size", LL_MOST_WIDTH, 0);
    model->layers = ll_config_size(config, "num_hidden_layers", LL_MOST_LAYERS, 0);
    model->heads = ll_config_size(config, "num_attention_heads", LL_MOST_WIDTH, 0);
    uint32_t kv_heads =
        absent.kv_heads && is_absent(config, "num_key_value_heads") ? absent.kv_heads : model->heads;
    model->kv_heads = ll_config_size(config, "num_key_value_heads", LL_MOST_WIDTH, kv_heads);
    model->head_dim = ll_config_size(config, "head_dim", LL_MOST_HEAD_DIM,
                                     absent.head_dim ? absent.head_dim : model->hidden / model->heads);
    model->max_length = ll_config_size(config, "max_position_embeddings", LL_MOST_LENGTH, absent.max_length);

    model->norm = LL_OP_RMS_NORM;
    model->epsilon = ll_json_real(config, "rms_norm_eps", 1e-6);
    model->activation = ll_config_activation(config, "hidden_act", "silu");
    model->attention_scale = 1 / sqrt(model->head_dim);
    model->tied = ll_json_flag(config, "tie_word_embeddings", false);
    model->rope = ll_rope_read(config, model->max_length);
    model->max_length = (uint32_t)fmin(ll_rope_reach(&model->rope, model->max_length), LL_MOST_LENGTH);
}

static uint32_t read_window(ll_json_reader *config)
{
    return (uint32_t)ll_json_whole(config, "sliding_window", 0, LL_MOST_LENGTH,
                                   is_absent(config, "sliding_window") ? 4096 : 0);
}

/* The window holds for the layers that layer_types marks, or else from `first_layer` on. */
static void spread_window(ll_json_reader *config, ll_model *model, uint32_t window, uint64_t first_layer)
{
    json_object *types = ll_json_member(config->object, "layer_types");
    if (types &&
        (!json_object_is_type(types, json_type_array) || json_object_array_length(types) != model->layers)) {
        ll_json_refuse(config, "layer_types does not list the %u layers of num_hidden_layers", model->layers);
        return;
    }
    for (uint32_t layer = 0; layer < model->layers; layer++) {
        const char *type = layer >= first_layer ? "sliding_attention" : "full_attention";
        if (types)
            type = json_object_get_string(json_object_array_get_idx(types, layer));
        if (type && strcmp(type, "sliding_attention") == 0)
            model->windows[layer] = window;
        else if (!type || strcmp(type, "full_attention") != 0)
            ll_json_refuse(config, "the layer type \"%.40s\" is not supported", type ? type : "null");
    }
}

static void read_qwen_windows(ll_json_reader *config, ll_model *model)
{
    uint32_t window = ll_json_flag(config, "use_sliding_window", false) ? read_window(config) : 0;
    spread_window(config, model, window, ll_json_whole(config, "max_window_layers", 0, UINT32_MAX, 28));
}

static void read_llama(ll_json_reader *config, ll_model *model)
{
    read_shared(config, model, (defaults){.max_length = 2048});
    model->qkv_bias = model->attention_output_bias = ll_json_flag(config, "attention_bias", false);
    model->mlp_bias = ll_json_flag(config, "mlp_bias", false);
}

static void read_mistral(ll_json_reader *config, ll_model *model)
{
    read_shared(config, model, (defaults){.kv_heads = 8, .max_length = 131072});
    spread_window(config, model, read_window(config), 0);
}

static void read_qwen2(ll_json_reader *config, ll_model *model)
{
    read_shared(config, model, (defaults){.kv_heads = 32, .max_length = 32768});
    read_qwen_windows(config, model);
    model->qkv_bias = true;
}

static void read_qwen3(ll_json_reader *config, ll_model *model)
{
    read_shared(config, model, (defaults){.kv_heads = 32, .head_dim = 128, .max_length = 32768});
    read_qwen_windows(config, model);
    model->qkv_bias = model->attention_output_bias = ll_json_flag(config, "attention_bias", false);
    model->head_norms = true;
}

const ll_architecture ll_llama = {"llama", &names, read_llama};
const ll_architecture ll_mistral = {"mistral", &names, read_mistral};
const ll_architecture ll_qwen2 = {"qwen2", &names, read_qwen2};
const ll_architecture ll_qwen3 = {"qwen3", &names, read_qwen3};
