/* OLMo and EXAONE: norms on the queries and keys, and mostly after each block instead of before it. */
#include "planner/models/config.h"

static void use_output_norms(ll_model *model)
{
    model->names.mixer_norm = model->names.feed_norm = NULL;
    model->names.mixer_output_norm = "post_attention_layernorm";
    model->names.feed_output_norm = "post_feedforward_layernorm";
}

static void read_attention(ll_json_reader *config, ll_model *model)
{
    model->qkv_bias = model->attention_output_bias = ll_config_flag(config, "attention_bias");
    model->head_norms = LL_NORM_ACROSS_HEADS;
}

static void read_olmo2(ll_json_reader *config, ll_model *model)
{
    read_attention(config, model);
    use_output_norms(model);
}

static void read_olmo3(ll_json_reader *config, ll_model *model)
{
    read_olmo2(config, model);
    ll_read_mixers(config, model, LL_LOCAL_ATTENTION, 4);
    model->local.rope = ll_rope_plain(model->local.rope.theta);
}

static void read_olmoe(ll_json_reader *config, ll_model *model)
{
    read_attention(config, model);
    ll_read_mixture(config, model, "intermediate_size", 0);
    ll_config_forbid(config, "clip_qkv");
}

static void read_exaone4(ll_json_reader *config, ll_model *model)
{
    use_output_norms(model);
    model->head_norms = LL_NORM_EACH_HEAD;
    ll_read_mixers(config, model, LL_LOCAL_ATTENTION, 4);
    for (uint32_t i = 0; model->local.window && i < model->layers; i++)
        model->layer[i].unrotated = model->layer[i].mixer == LL_GLOBAL_ATTENTION;
}

const ll_architecture ll_olmo_family[] = {
    {"olmo2", read_olmo2, "'max_position_embeddings': 2048"},
    {"olmo3", read_olmo3, "'sliding_window': 4096, 'rope_theta': 5e5"},
    {"olmoe", read_olmoe, "'norm_topk_prob': false"},
    {"exaone4", read_exaone4, "'sliding_window': 4096"},
    {NULL, NULL, NULL},
};
