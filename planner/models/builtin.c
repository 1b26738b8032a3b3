/* The dimensions of the built-in models. */
#include "planner/models/builtin.h"

#include <stdio.h>

#define LLAMA3_ROPE(factor)                                                                                  \
    ", \"rope_scaling\": {\"rope_type\": \"llama3\", \"factor\": " #factor ", \"low_freq_factor\": 1, "      \
    "\"high_freq_factor\": 4, \"original_max_position_embeddings\": 8192}"

typedef struct builtin {
    const char *name, *model_type;
    unsigned layers, hidden, intermediate, heads, kv_heads, head_dim, vocabulary, length, theta;
    bool tied;
    const char *epsilon, *more;
} builtin;

static const builtin models[] = {
    /* clang-format off */
    /* name            type      layers hidden mlp  heads kv dim  vocab   length  theta    tied   epsilon */
    {"gpt2",           "gpt2",    12,  768,   3072,  12,  12, 64,  50257,  1024,   0,       true,  "1e-5", ""},
    {"smollm2-135m",   "llama",   30,  576,   1536,  9,   3,  64,  49152,  8192,   100000,  true,  "1e-5", ""},
    {"llama-3.2-1b",   "llama",   16,  2048,  8192,  32,  8,  64,  128256, 131072, 500000,  true,  "1e-5", LLAMA3_ROPE(32)},
    {"llama-3.1-8b",   "llama",   32,  4096,  14336, 32,  8,  128, 128256, 131072, 500000,  false, "1e-5", LLAMA3_ROPE(8)},
    {"llama-3.1-70b",  "llama",   80,  8192,  28672, 64,  8,  128, 128256, 131072, 500000,  false, "1e-5", LLAMA3_ROPE(8)},
    {"llama-3.1-405b", "llama",   126, 16384, 53248, 128, 8,  128, 128256, 131072, 500000,  false, "1e-5", LLAMA3_ROPE(8)},
    {"mistral-7b",     "mistral", 32,  4096,  14336, 32,  8,  128, 32000,  32768,  10000,   false, "1e-5", ", \"sliding_window\": 4096"},
    {"qwen2.5-0.5b",   "qwen2",   24,  896,   4864,  14,  2,  64,  151936, 32768,  1000000, true,  "1e-6", ""},
    {"qwen2.5-7b",     "qwen2",   28,  3584,  18944, 28,  4,  128, 152064, 131072, 1000000, false, "1e-6", ""},
    {"qwen3-0.6b",     "qwen3",   28,  1024,  3072,  16,  8,  128, 151936, 40960,  1000000, true,  "1e-6", ""},
    {"qwen3-8b",       "qwen3",   36,  4096,  12288, 32,  8,  128, 151936, 40960,  1000000, false, "1e-6", ""},
    {"qwen3-32b",      "qwen3",   64,  5120,  25600, 64,  8,  128, 151936, 40960,  1000000, false, "1e-6", ""},
    /* clang-format on */
};

ll_names ll_builtin_names(void)
{
    return LL_NAMES(models);
}

static int print_gpt2(char **text, const builtin *model)
{
    return asprintf(text,
                    "{\"model_type\": \"gpt2\", \"n_layer\": %u, \"n_embd\": %u, \"n_head\": %u, "
                    "\"vocab_size\": %u, \"n_positions\": %u}\n",
                    model->layers, model->hidden, model->heads, model->vocabulary, model->length);
}

static int print_llama(char **text, const builtin *model)
{
    return asprintf(text,
                    "{\"model_type\": \"%s\", \"dtype\": \"bfloat16\", \"num_hidden_layers\": %u, "
                    "\"hidden_size\": %u, \"intermediate_size\": %u, \"num_attention_heads\": %u, "
                    "\"num_key_value_heads\": %u, \"head_dim\": %u, \"vocab_size\": %u, "
                    "\"max_position_embeddings\": %u, \"rope_theta\": %u, \"rms_norm_eps\": %s, "
                    "\"tie_word_embeddings\": %s%s}\n",
                    model->model_type, model->layers, model->hidden, model->intermediate, model->heads,
                    model->kv_heads, model->head_dim, model->vocabulary, model->length, model->theta,
                    model->epsilon, model->tied ? "true" : "false", model->more);
}

char *ll_builtin_config(size_t index)
{
    char *text = NULL;
    const builtin *model = &models[index];
    int length =
        ll_same_name(model->model_type, "gpt2") ? print_gpt2(&text, model) : print_llama(&text, model);
    return length < 0 ? NULL : text;
}
