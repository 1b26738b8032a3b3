/* The models of the zoo. */
#include "tests/support/zoo.h"

#include "base/text.h"
#include "tests/support/listed_checkpoint.h"

#define SIZES                                                                                                \
    "{'vocab_size': 40, 'hidden_size': 32, 'num_hidden_layers': 2, 'num_attention_heads': 4, "               \
    "'max_position_embeddings': 64, 'intermediate_size': 24, "
#define ENDS                                                                                                 \
    "{model.embed_tokens,lm_head}.weight 40x32; model.norm.weight 32;"                                       \
    "model.layers.{0,1}.{input,post_attention}_layernorm.weight 32;"
#define ATTENTION(layers)                                                                                    \
    "model.layers." layers ".self_attn.{k,v}_proj.weight 16x32;"                                             \
    "model.layers." layers ".self_attn.o_proj.weight 32x32;"
#define BOTH_ATTENTIONS ATTENTION("{0,1}")
#define SECOND_ATTENTION ATTENTION("1")

const zoo_model zoo[ZOO_COUNT] = {
    {SIZES "'model_type': 'mixtral', 'num_key_value_heads': 2, 'num_local_experts': 4, "
           "'num_experts_per_tok': 2}",
     ENDS BOTH_ATTENTIONS
     "model.layers.{0,1}.self_attn.q_proj.weight 32x32; model.layers.{0,1}.block_sparse_moe.gate.weight 4x32;"
     "model.layers.{0,1}.block_sparse_moe.experts.{0,1,2,3}.{w1,w3}.weight 24x32;"
     "model.layers.{0,1}.block_sparse_moe.experts.{0,1,2,3}.w2.weight 32x24;",
     27552,
     {-0.291563, 0.489274, -0.264311, -0.504750}},
    {SIZES "'model_type': 'gpt_oss', 'num_key_value_heads': 2, 'head_dim': 8, 'num_local_experts': 4, "
           "'num_experts_per_tok': 2, 'sliding_window': 5, 'rope_scaling': {'rope_type': 'yarn', 'factor': "
           "4.0, 'original_max_position_embeddings': 16}}",
     ENDS BOTH_ATTENTIONS
     "model.layers.{0,1}.self_attn.q_proj.weight 32x32; model.layers.{0,1}.self_attn.{q,o}_proj.bias 32;"
     "model.layers.{0,1}.self_attn.{k,v}_proj.bias 16; model.layers.{0,1}.{self_attn.sinks,mlp.router.bias} 4;"
     "model.layers.{0,1}.mlp.router.weight 4x32; model.layers.{0,1}.mlp.experts.gate_up_proj 4x32x48;"
     "model.layers.{0,1}.mlp.experts.gate_up_proj_bias 4x48; model.layers.{0,1}.mlp.experts.down_proj 4x24x32;"
     "model.layers.{0,1}.mlp.experts.down_proj_bias 4x32;",
     28400,
     {-0.385336, -0.397226, -0.186351, -1.100775}},
    {SIZES "'model_type': 'gemma3_text', 'num_key_value_heads': 2, 'head_dim': 8, 'sliding_window': 5, "
           "'tie_word_embeddings': false, 'layer_types': ['sliding_attention', 'full_attention']}",
     ENDS BOTH_ATTENTIONS
     "model.layers.{0,1}.self_attn.q_proj.weight 32x32; model.layers.{0,1}.self_attn.{q,k}_norm.weight 8;"
     "model.layers.{0,1}.{pre,post}_feedforward_layernorm.weight 32;"
     "model.layers.{0,1}.mlp.{gate,up}_proj.weight 24x32; model.layers.{0,1}.mlp.down_proj.weight 32x24;",
     13632,
     {0.399385, 0.722274, 0.699524, -0.909736}},
    {SIZES "'model_type': 'deepseek_v3', 'num_key_value_heads': 4, 'q_lora_rank': 20, 'kv_lora_rank': 12, "
           "'qk_nope_head_dim': 8, 'qk_rope_head_dim': 4, 'v_head_dim': 6, 'first_k_dense_replace': 1, "
           "'n_routed_experts': 4, 'num_experts_per_tok': 2, 'n_group': 2, 'topk_group': 1, "
           "'moe_intermediate_size': 24}",
     ENDS
     "model.layers.{0,1}.self_attn.q_a_proj.weight 20x32; model.layers.{0,1}.self_attn.q_a_layernorm.weight 20;"
     "model.layers.{0,1}.self_attn.q_b_proj.weight 48x20; model.layers.{0,1}.self_attn.kv_b_proj.weight 56x12;"
     "model.layers.{0,1}.self_attn.kv_a_proj_with_mqa.weight 16x32; model.layers.1.mlp.gate.weight 4x32;"
     "model.layers.{0,1}.self_attn.kv_a_layernorm.weight 12; model.layers.{0,1}.self_attn.o_proj.weight 32x24;"
     "model.layers.{0.mlp,1.mlp.shared_experts}.{gate,up}_proj.weight 24x32;"
     "model.layers.{0.mlp,1.mlp.shared_experts}.down_proj.weight 32x24;"
     "model.layers.1.mlp.experts.{0,1,2,3}.{gate,up}_proj.weight 24x32;"
     "model.layers.1.mlp.experts.{0,1,2,3}.down_proj.weight 32x24;"
     "model.layers.1.mlp.gate.e_score_correction_bias 4;",
     23840,
     {-1.802751, -1.883189, 0.282708, -0.408289}},
    {SIZES "'model_type': 'qwen3_next', 'num_key_value_heads': 2, 'head_dim': 8, 'layer_types': "
           "['linear_attention', 'full_attention'], 'linear_num_key_heads': 2, 'linear_num_value_heads': 4, "
           "'linear_key_head_dim': 4, 'linear_value_head_dim': 6, 'num_experts': 4, 'num_experts_per_tok': "
           "2, 'moe_intermediate_size': 24, 'shared_expert_intermediate_size': 24}",
     ENDS SECOND_ATTENTION
     "model.layers.1.self_attn.q_proj.weight 64x32; model.layers.1.self_attn.{q,k}_norm.weight 8;"
     "model.layers.0.linear_attn.in_proj_qkvz.weight 64x32; model.layers.0.linear_attn.in_proj_ba.weight 8x32;"
     "model.layers.0.linear_attn.conv1d.weight 40x1x4; model.layers.0.linear_attn.{A_log,dt_bias} 4;"
     "model.layers.0.linear_attn.norm.weight 6; model.layers.0.linear_attn.out_proj.weight 32x24;"
     "model.layers.{0,1}.mlp.gate.weight 4x32; model.layers.{0,1}.mlp.shared_expert_gate.weight 1x32;"
     "model.layers.{0,1}.mlp.shared_expert.{gate,up}_proj.weight 24x32;"
     "model.layers.{0,1}.mlp.shared_expert.down_proj.weight 32x24;"
     "model.layers.{0,1}.mlp.experts.gate_up_proj 4x48x32; model.layers.{0,1}.mlp.experts.down_proj 4x32x24;",
     33438,
     {2.051922, 1.993449, -0.192707, 1.353716}},
    {SIZES "'model_type': 'nemotron_h', 'num_key_value_heads': 2, 'hybrid_override_pattern': 'M-', "
           "'mamba_num_heads': 4, 'mamba_head_dim': 6, 'n_groups': 2, 'ssm_state_size': 5, 'chunk_size': 8}",
     "{backbone.embeddings,lm_head}.weight 40x32; backbone.{norm_f,layers.0.norm,layers.1.norm}.weight 32;"
     "backbone.layers.0.mixer.in_proj.weight 72x32; backbone.layers.0.mixer.conv1d.weight 44x1x4;"
     "backbone.layers.0.mixer.conv1d.bias 44; backbone.layers.0.mixer.{A_log,D,dt_bias} 4;"
     "backbone.layers.0.mixer.norm.weight 24; backbone.layers.1.mixer.up_proj.weight 24x32;"
     "backbone.layers.{0.mixer.out,1.mixer.down}_proj.weight 32x24;",
     7520,
     {-0.549691, 0.185263, -0.185928, 1.156255}},
};

const char *zoo_save(size_t index)
{
    static const char *const folders[] = {"mixtral",  "gpt-oss",    "gemma3",
                                          "deepseek", "qwen3-next", "nemotron"};
    listed_checkpoint(folders[index], zoo[index].config, zoo[index].tensors);
    return folders[index];
}

const char *zoo_tokens(void)
{
    static char ids[3 * ZOO_TOKENS];
    ids[0] = '\0';
    for (unsigned i = 0; i < ZOO_TOKENS; i++)
        ll_append(ids, sizeof ids, "%s%u", i ? "," : "", (i * i + 3 * i + 1) % ZOO_VOCABULARY);
    return ids;
}
