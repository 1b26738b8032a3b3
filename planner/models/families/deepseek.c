/* DeepSeek and Kimi: latent attention, and experts after a few dense layers. */
#include <string.h>

#include "planner/models/config.h"

static void read_deepseek_v3(ll_json_reader *config, ll_model *model)
{
    ll_read_latent_attention(config, model);
    ll_read_grouped_mixture(config, model);
}

static void read_deepseek_v2(ll_json_reader *config, ll_model *model)
{
    read_deepseek_v3(config, model);
    model->mixture.sigmoid = false;
    model->names.router_bias = NULL;
    if (strcmp(ll_json_text(config, "topk_method", "greedy"), "greedy") == 0)
        model->mixture.groups = model->mixture.top_groups = 0;
}

static void read_deepseek_v32(ll_json_reader *config, ll_model *model)
{
    read_deepseek_v3(config, model);
    ll_read_indexer(config, model);
}

#define DEEPSEEK "'rms_norm_eps': 1e-6, 'q_lora_rank': 1536, 'head_dim': 64, 'dtype': 'bfloat16', "
#define V3                                                                                                   \
    DEEPSEEK                                                                                                 \
    "'first_k_dense_replace': 3, 'n_shared_experts': 1, 'routed_scaling_factor': 2.5, 'n_group': 8, "        \
    "'topk_group': 4"

const ll_architecture ll_deepseek_family[] = {
    {"deepseek_v2", read_deepseek_v2, DEEPSEEK "'n_shared_experts': 2, 'norm_topk_prob': false"},
    {"deepseek_v3", read_deepseek_v3, V3},
    {"kimi_k2", read_deepseek_v3, V3},
    {"deepseek_v32", read_deepseek_v32, V3},
    {NULL, NULL, NULL},
};
