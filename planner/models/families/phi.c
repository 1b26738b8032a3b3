/* Phi, and StableLM, which has the first Phi's norms and partial rotation. */
#include "planner/models/config.h"

static void read_phi(ll_json_reader *config, ll_model *model)
{
    ll_config_forbid(config, "qk_layernorm");
    ll_use_layer_norm(model, true);
    ll_use_plain_mlp(model, "fc1", "fc2");
    model->parallel = true;
    model->qkv_bias = model->attention_output_bias = model->mlp_bias = model->head_bias = true;
    model->names.feed_norm = NULL;
    model->names.attention_output = "dense";
    model->names.final_norm = "final_layernorm";
}

static void read_phi3(ll_json_reader *config, ll_model *model)
{
    ll_read_mixers(config, model, LL_LOCAL_ATTENTION, 0);
    model->names.query = "qkv_proj";
    model->names.projections = LL_STACKED;
    model->names.mlp.gate = model->names.mlp.up = "gate_up_proj";
}

static void read_phimoe(ll_json_reader *config, ll_model *model)
{
    ll_read_mixers(config, model, LL_LOCAL_ATTENTION, 0);
    ll_read_mixture(config, model, "intermediate_size", 0);
    ll_use_mixtral_names(model);
    ll_use_layer_norm(model, true);
    model->qkv_bias = model->attention_output_bias = ll_config_flag(config, "attention_bias");
    model->head_bias = ll_config_flag(config, "lm_head_bias");
    model->unexecuted = "its SparseMixer routing";
}

static void read_stablelm(ll_json_reader *config, ll_model *model)
{
    ll_config_forbid(config, "qk_layernorm");
    ll_use_layer_norm(model, true);
    model->qkv_bias = ll_config_flag(config, "use_qkv_bias");
    model->parallel = ll_config_flag(config, "use_parallel_residual");
    if (model->parallel)
        model->names.feed_norm = NULL;
}

const ll_architecture ll_phi_family[] = {
    {"phi", read_phi,
     "'max_position_embeddings': 2048, 'hidden_activation': 'gelu_new', 'partial_rotary_factor': 0.5"},
    {"phi3", read_phi3, "'max_position_embeddings': 4096"},
    {"phimoe", read_phimoe, "'num_key_value_heads': 8, 'rope_theta': 1e6"},
    {"stablelm", read_stablelm, "'max_position_embeddings': 4096, 'partial_rotary_factor': 0.25"},
    {NULL, NULL, NULL},
};
