/* An engine's arguments: reading them as Python prints them, and translating them into loadline's options. */
#include <string.h>

#include "base/array.h"
#include "base/names.h"
#include "base/text.h"
#include "traces/observed/observation.h"

static bool is_unset(const char *value)
{
    static const char *const words[] = {"", "None", "null", "auto", "-1"};
    size_t index = 0;
    return !*value || ll_name_find(LL_NAME_LIST(words), "word", value, &index, NULL) == LL_OK;
}

static void set(ll_observation *o, const char *option, const char *value)
{
    size_t i = 0;
    while (i < o->setting_count && strcmp(o->settings[i].option, option) != 0)
        i++;
    if (i == LL_MOST_OBSERVED_SETTINGS)
        return;
    o->setting_count += i == o->setting_count;
    o->settings[i].option = option;
    ll_copy(o->settings[i].value, sizeof o->settings[i].value, value);
}

static void note_unmodelled(ll_observation *o, const char *name, const char *value)
{
    static const struct {
        const char *name;
        ll_feature feature;
    } features[] = {
        {"speculative_config", {"speculative decoding", true}},
        {"speculative_algorithm", {"speculative decoding", true}},
        {"enable_lora", {"LoRA", true}},
        {"cpu_offload_gb", {"weights offloaded to the CPU", true}},
        {"kv_transfer_config", {"a KV connector", true}},
        {"kv_cache_memory_bytes", {"a cache of a fixed size", false}},
        {"num_gpu_blocks_override", {"a cache of a fixed size", false}},
        {"max_total_tokens", {"a cache of a fixed size", false}},
        {"language_model_only", {"its vision encoder left out", false}},
    };
    bool is_off = ll_same_name(value, "false") || value[strspn(value, "0.")] == '\0';
    for (size_t i = 0; !is_off && i < LL_COUNT(features); i++)
        if (strcmp(features[i].name, name) == 0 && !o->unmodelled.changes_time)
            o->unmodelled = features[i].feature;
}

void ll_observe_argument(ll_observation *observation, const char *name, const char *value)
{
    /* vLLM's, then SGLang's. One with a `when` counts only for values that start so, and then `means`. */
    static const struct {
        const char *name, *option, *when, *means;
    } arguments[] = {
        {"tensor_parallel_size", "tp", NULL, NULL},
        {"pipeline_parallel_size", "pp", NULL, NULL},
        {"data_parallel_size", "dp", NULL, NULL},
        {"enable_expert_parallel", "enable-expert-parallel", NULL, NULL},
        {"max_model_len", "max-model-len", NULL, NULL},
        {"max_seq_len", "max-model-len", NULL, NULL},
        {"max_num_seqs", "max-num-seqs", NULL, NULL},
        {"max_num_batched_tokens", "max-num-batched-tokens", NULL, NULL},
        {"block_size", "block-size", NULL, NULL},
        {"gpu_memory_utilization", "gpu-memory-utilization", NULL, NULL},
        {"enforce_eager", "enforce-eager", NULL, NULL},
        {"enable_prefix_caching", "enable-prefix-caching", NULL, NULL},
        {"kv_cache_dtype", "kv-cache-dtype", "fp8", "fp8"},
        {"mamba_ssm_cache_dtype", "state-dtype", NULL, NULL},
        {"quantization", "weights", "fp8", "fp8"},
        {"tp_size", "tp", NULL, NULL},
        {"pp_size", "pp", NULL, NULL},
        {"ep_size", "ep", NULL, NULL},
        {"context_length", "max-model-len", NULL, NULL},
        {"max_running_requests", "max-num-seqs", NULL, NULL},
        {"chunked_prefill_size", "max-num-batched-tokens", NULL, NULL},
        {"page_size", "block-size", NULL, NULL},
        {"mem_fraction_static", "mem-fraction-static", NULL, NULL},
        {"disable_cuda_graph", "enforce-eager", NULL, NULL},
        {"disable_radix_cache", "enable-prefix-caching", "true", "false"},
    };
    if (is_unset(value))
        return;
    if (strcmp(name, "model") == 0 || strcmp(name, "model_tag") == 0 || strcmp(name, "model_path") == 0)
        ll_copy(observation->model, sizeof observation->model, value);
    note_unmodelled(observation, name, value);
    for (size_t i = 0; i < LL_COUNT(arguments); i++)
        if (strcmp(arguments[i].name, name) == 0 &&
            (!arguments[i].when || ll_starts_with(value, arguments[i].when)))
            set(observation, arguments[i].option, arguments[i].when ? arguments[i].means : value);
}

/* The length of a Python value, up to the comma or the bracket that ends it. */
static size_t value_length(const char *text)
{
    size_t depth = 0;
    char quote = '\0';
    const char *at = text;
    for (; *at; at++) {
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? '\0' : quote);
        else if (*at == '\'' || *at == '"')
            quote = *at;
        else if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at) ? depth-- == 0 : *at == ',' && depth == 0)
            break;
    }
    return (size_t)(at - text);
}

static char *unquoted(char *text)
{
    text += strspn(text, " '\"");
    for (size_t length = strlen(text); length > 0 && strchr(" '\"", text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

bool ll_observe_arguments(ll_observation *observation, char *text, const char *skipped)
{
    for (;;) {
        size_t length = value_length(text);
        char end = text[length];
        text[length] = '\0';
        char *value = strpbrk(text, ":=");
        if (value) {
            *value++ = '\0';
            const char *name = unquoted(text);
            if (!skipped || strcmp(name, skipped) != 0)
                ll_observe_argument(observation, name, unquoted(value));
        }
        if (end != ',')
            return end != '\0';
        text += length + 1;
    }
}
