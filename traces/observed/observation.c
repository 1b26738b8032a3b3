/* Observations: telling the kinds of file apart, and translating the engines' arguments. */
#include "traces/observed/observation.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/json_stream.h"
#include "base/size.h"
#include "base/text.h"

void ll_observed_memory_clear(ll_observed_memory *memory)
{
    *memory = (ll_observed_memory){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

void ll_observed_load_clear(ll_observed_load *load)
{
    const ll_observed_latency none = {NAN, NAN, NAN, NAN};
    *load = (ll_observed_load){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, none, none};
}

ll_observation ll_observation_blank(void)
{
    ll_observation observation = {0};
    ll_observed_memory_clear(&observation.memory);
    ll_observed_load_clear(&observation.load);
    return observation;
}

void ll_observation_free(ll_observation *observation)
{
    ll_traffic_free(&observation->traffic);
}

bool ll_observed_any_memory(const ll_observation *observation)
{
    const ll_observed_memory *memory = &observation->memory;
    return !isnan(memory->weights_bytes) || !isnan(memory->cache_bytes) || !isnan(memory->cache_tokens);
}

bool ll_observed_any_latency(const ll_observation *observation)
{
    const ll_observed_load *load = &observation->load;
    return !isnan(load->ttft_ms.mean) || !isnan(load->tpot_ms.mean) || !isnan(load->output_tokens_per_s);
}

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

/* A container's log can be JSON Lines too. */
static ll_status is_benchmark(ll_input *input, bool *is, ll_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    LL_TRY(ll_json_stream_detect(input, is, error));
    LL_TRY(ll_input_peek(input, LL_MIB, &bytes, &size, error));
    *is = *is && (strstr(bytes, "\"completed\"") || strstr(bytes, "\"total_input_tokens\""));
    return LL_OK;
}

ll_status ll_observation_read(ll_input *input, ll_observation *observation, ll_error *error)
{
    bool is_json = false;
    bool found = false;
    LL_TRY(is_benchmark(input, &is_json, error));
    LL_TRY((is_json ? ll_observe_benchmark : ll_observe_log)(input, observation, &found, error));
    if (!found)
        return LL_REFUSE(
            error,
            "%.800s has no figure to compare: it should be a vLLM log that gets as far as \"Model "
            "loading took\", or what vLLM's or SGLang's serving benchmark saved or printed",
            ll_input_name(input));
    return LL_OK;
}
