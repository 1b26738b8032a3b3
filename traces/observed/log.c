/* Reading a vLLM start-up log, and the summary that a serving benchmark prints. Whatever surrounds a phrase
 * is passed over, so the prefixes of workers, containers and journals do no harm. */
#include <ctype.h>
#include <math.h>

#include "base/array.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/size.h"
#include "base/text.h"
#include "traces/observed/observation.h"

/* Each worker logs its own figure, and a plan is for the fullest GPU. */
typedef enum choice {
    LAST,
    MOST,
    LEAST
} choice;

#define MEMORY(member) offsetof(ll_observation, memory.member)
#define LOAD(member) offsetof(ll_observation, load.member)
#define GIB ((double)LL_GIB)

/* In a phrase, # stands for the figure, ? for any other number, and a space for any run of spaces. */
static const struct {
    const char *phrase;
    size_t offset;
    double unit;
    choice keeps;
} phrases[] = {
    {"Model loading took # G", MEMORY(weights_bytes), GIB, MOST},
    {"Loading model weights took # G", MEMORY(weights_bytes), GIB, MOST},
    {"torch peak memory increase: #GiB", MEMORY(activation_bytes), GIB, MOST},
    {"activation peak memory takes #GiB", MEMORY(activation_bytes), GIB, MOST},
    {"GiB for weight, # GiB for peak activation", MEMORY(activation_bytes), GIB, MOST},
    {"non-torch forward increase memory: #GiB", MEMORY(non_torch_bytes), GIB, MOST},
    {"non_torch_memory takes #GiB", MEMORY(non_torch_bytes), GIB, MOST},
    {"peak activation, # GiB for non-torch", MEMORY(non_torch_bytes), GIB, MOST},
    {"Actual usage is # GiB for consumed", MEMORY(consumed_bytes), GIB, MOST},
    {"non-torch), # GiB for peak activation", MEMORY(peak_bytes), GIB, MOST},
    {"(from mem_get_info): #GiB", MEMORY(consumed_bytes), GIB, MOST},
    {"Graph capturing finished in ? secs, took # GiB", MEMORY(graph_bytes), GIB, MOST},
    {"Available KV cache memory: # GiB", MEMORY(cache_bytes), GIB, LEAST},
    {"reserved for KV Cache is #GiB", MEMORY(cache_bytes), GIB, LEAST},
    {"kv cache memory in use is # GiB", MEMORY(cache_bytes), GIB, LEAST},
    {"than the available KV cache memory (# GiB", MEMORY(cache_bytes), GIB, LEAST},
    {"KV cache size: # tokens", MEMORY(cache_tokens), 1, LEAST},
    {"tokens per request: #x", MEMORY(concurrency), 1, LEAST},
    {"Free memory on device (?/# GiB", MEMORY(total_bytes), GIB, LEAST},
    {"total_gpu_memory (#GiB", MEMORY(total_bytes), GIB, LEAST},
    {"Compiling a graph for dynamic shape takes # s", MEMORY(compile_s), 1, MOST},
    {"Compiling a graph for general shape takes # s", MEMORY(compile_s), 1, MOST},
    {"Compiling a graph for compile range (?, ?) takes # s", MEMORY(compile_s), 1, MOST},

    {"Successful requests: #", LOAD(completed), 1, LAST},
    {"Failed requests: #", LOAD(failed), 1, LAST},
    {"Maximum request concurrency: #", LOAD(concurrency), 1, LAST},
    {"Max request concurrency: #", LOAD(concurrency), 1, LAST},
    {"Request rate configured (RPS): #", LOAD(rate), 1, LAST},
    {"Traffic request rate: #", LOAD(rate), 1, LAST},
    {"Benchmark duration (s): #", LOAD(duration_s), 1, LAST},
    {"Total input tokens: #", LOAD(input_tokens), 1, LAST},
    {"Total generated tokens: #", LOAD(output_tokens), 1, LAST},
    {"Output token throughput (tok/s): #", LOAD(output_tokens_per_s), 1, LAST},
    {"Mean TTFT (ms): #", LOAD(ttft_ms.mean), 1, LAST},
    {"Median TTFT (ms): #", LOAD(ttft_ms.p50), 1, LAST},
    {"P90 TTFT (ms): #", LOAD(ttft_ms.p90), 1, LAST},
    {"P99 TTFT (ms): #", LOAD(ttft_ms.p99), 1, LAST},
    {"Mean TPOT (ms): #", LOAD(tpot_ms.mean), 1, LAST},
    {"Median TPOT (ms): #", LOAD(tpot_ms.p50), 1, LAST},
    {"P90 TPOT (ms): #", LOAD(tpot_ms.p90), 1, LAST},
    {"P99 TPOT (ms): #", LOAD(tpot_ms.p99), 1, LAST},
};

typedef struct reading {
    ll_observation *observation;
    bool has_memory, has_load; /* of this file's latest run */
    bool load_is_whole;
} reading;

/* Takes a number such as -2.81 or 476,000. */
static bool take_number(const char **text, double *value)
{
    char digits[32];
    size_t count = 0;
    const char *at = *text;
    for (; count + 1 < sizeof digits; at++) {
        bool joins =
            (*at == '.' || (*at == ',' && count) || (*at == '-' && !count)) && isdigit((unsigned char)at[1]);
        if (!joins && !isdigit((unsigned char)*at))
            break;
        if (*at != ',')
            digits[count++] = *at;
    }
    digits[count] = '\0';
    *text = at;
    return ll_parse_real(digits, value);
}

static bool matches(const char *text, const char *phrase, double *figure)
{
    double other = 0;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            text += strspn(text, " \t");
        else if (*phrase == '#' || *phrase == '?' ? !take_number(&text, *phrase == '#' ? figure : &other)
                                                  : *text++ != *phrase)
            return false;
    }
    return true;
}

static bool find(const char *line, const char *phrase, double *figure)
{
    for (line = strchr(line, *phrase); line; line = strchr(line + 1, *phrase))
        if (matches(line, phrase, figure))
            return true;
    return false;
}

static void start_load(reading *r)
{
    r->observation->is_repeated |= r->has_load;
    ll_observed_load_clear(&r->observation->load);
    ll_traffic_free(&r->observation->traffic);
    r->has_load = true;
    r->load_is_whole = false;
}

static void read_figures(reading *r, const char *line)
{
    for (size_t i = 0; i < LL_COUNT(phrases); i++) {
        double figure = 0;
        if (!find(line, phrases[i].phrase, &figure))
            continue;
        choice keeps = phrases[i].keeps;
        /* A benchmark prints its settings first and its latencies last. */
        bool is_latency = phrases[i].offset >= LOAD(ttft_ms);
        if (keeps == LAST && (!r->has_load || (r->load_is_whole && !is_latency)))
            start_load(r);
        r->load_is_whole |= is_latency;
        r->has_memory |= keeps != LAST;
        double *kept = (double *)((char *)r->observation + phrases[i].offset);
        figure *= phrases[i].unit;
        *kept = keeps == MOST ? fmax(*kept, figure) : keeps == LEAST ? fmin(*kept, figure) : figure;
    }
}

/* The length of a Python value, up to the comma or the bracket that ends it. */
static size_t value_length(const char *text)
{
    size_t depth = 0;
    char quote = '\0';
    const char *at = text;
    for (; *at; at++) {
        if (quote)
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

/* Reads 'name': value, or name=value, with commas between them. The engine's config names a checkpoint's
 * own quantization as if it had been asked for. */
static void read_arguments(ll_observation *observation, char *text, bool is_config)
{
    for (bool more = true; more;) {
        size_t length = value_length(text);
        more = text[length] == ',';
        text[length] = '\0';
        char *value = strpbrk(text, ":=");
        if (value) {
            *value++ = '\0';
            const char *name = unquoted(text);
            if (!is_config || strcmp(name, "quantization") != 0)
                ll_observe_argument(observation, name, unquoted(value));
        }
        text += length + 1;
    }
}

static char *after(char *line, const char *words)
{
    char *found = strstr(line, words);
    return found ? found + strlen(words) : NULL;
}

static void start_server(reading *r)
{
    ll_observation *o = r->observation;
    o->is_repeated |= r->has_memory;
    o->setting_count = 0;
    o->unmodelled = (ll_feature){0};
    ll_observed_memory_clear(&o->memory);
    r->has_memory = false;
}

/* A server logs its arguments, and then each of its engines a config. Offline use may log only that. */
static void read_settings(reading *r, char *line)
{
    ll_observation *o = r->observation;
    char *arguments = after(line, "non-default args: {");
    arguments = arguments ? arguments : after(line, "args: Namespace(");
    const char *version = strstr(line, "Initializing a") ? after(line, "LLM engine (v") : NULL;
    char *config = version ? after(line, " with config: ") : NULL;
    char *tokens = after(line, "Chunked prefill is enabled with max_num_batched_tokens=");
    if ((arguments && strstr(arguments, "model") && !strstr(arguments, "num_prompts")) ||
        (config && r->has_memory))
        start_server(r);
    if (config) {
        o->version[0] = '\0';
        ll_append(o->version, sizeof o->version, "%.*s", (int)ll_min(strcspn(version, ")"), 60), version);
    }
    if (config || arguments) {
        read_arguments(o, config ? config : arguments, config != NULL);
    } else if (tokens) {
        tokens[strspn(tokens, "0123456789")] = '\0';
        ll_observe_argument(o, "max_num_batched_tokens", tokens);
    }
}

/* A log that was copied from a web page has no-break spaces. */
static void plain_spaces(char *line)
{
    char *out = line;
    for (; *line; line++) {
        bool is_space = ll_starts_with(line, "\xc2\xa0");
        line += is_space;
        *out++ = (char)(is_space ? ' ' : *line);
    }
    *out = '\0';
}

ll_status ll_observe_log(ll_input *input, ll_observation *observation, bool *found, ll_error *error)
{
    ll_lines lines = {input, 0};
    reading r = {.observation = observation};
    for (;;) {
        char *line = NULL;
        size_t length = 0;
        LL_TRY(ll_lines_next(&lines, &line, &length, error));
        if (!line)
            break;
        plain_spaces(line);
        read_figures(&r, line);
        if (strstr(line, "Backend:") && strstr(line, "sglang"))
            ll_copy(observation->engine, sizeof observation->engine, "sglang");
        read_settings(&r, line);
    }
    if (r.has_memory || !observation->engine[0])
        ll_copy(observation->engine, sizeof observation->engine, "vllm");
    *found = (r.has_memory && ll_observed_any_memory(observation)) ||
             (r.has_load && ll_observed_any_latency(observation));
    return LL_OK;
}
