/* The table of options, and the parser of each kind of value. */
#include <string.h>

#include "api/options.h"
#include "base/array.h"
#include "base/number.h"
#include "planner/advice/inverse.h"
#include "planner/devices/prices.h"
#include "sim/serving/router.h"
#include "sim/store/query.h"

static ll_status text(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    *(const char **)member = given;
    return *given ? LL_OK : LL_REFUSE(error, "its value is empty");
}

static ll_status flag(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    *(bool *)member = ll_same_name(given, "true");
    return *(bool *)member || ll_same_name(given, "false")
               ? LL_OK
               : LL_REFUSE(error, "\"%.80s\" is not true or false", given);
}

static ll_status count(const ll_option *option, const char *given, void *member, ll_error *error)
{
    uint64_t value = 0;
    if (!ll_parse_tokens(given, &value) || value == 0 || (double)value > option->most)
        return LL_REFUSE(error, "\"%.80s\" is not a whole number from 1 to %.0f", given, option->most);
    *(uint32_t *)member = (uint32_t)value;
    return LL_OK;
}

static ll_status whole(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    return ll_parse_whole(given, member) ? LL_OK : LL_REFUSE(error, "\"%.80s\" is not a whole number", given);
}

static ll_status run_id(const ll_option *option, const char *given, void *member, ll_error *error)
{
    LL_TRY(whole(option, given, member, error));
    return *(uint64_t *)member ? LL_OK : LL_REFUSE(error, "runs are numbered from 1");
}

static ll_status size(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    uint64_t *bytes = member;
    if (!ll_parse_bytes(given, bytes) || *bytes == 0 || *bytes > INT64_MAX)
        return LL_REFUSE(error, "\"%.80s\" is not a size such as 80GiB, 1.5GB or 65536, from 1 byte to 2^63",
                         given);
    return LL_OK;
}

static ll_status size_or_zero(const ll_option *option, const char *given, void *member, ll_error *error)
{
    uint64_t *bytes = member;
    return ll_parse_bytes(given, bytes) && *bytes == 0 ? LL_OK : size(option, given, member, error);
}

static ll_status share(const ll_option *option, const char *given, void *member, ll_error *error)
{
    double *value = member;
    if (!ll_parse_real(given, value) || *value < 0 || *value > option->most)
        return LL_REFUSE(error, "\"%.80s\" is not a number from 0 to %.0f", given, option->most);
    return LL_OK;
}

static ll_status positive(const ll_option *option, const char *given, void *member, ll_error *error)
{
    if (share(option, given, member, NULL) != LL_OK || *(double *)member == 0)
        return LL_REFUSE(error, "\"%.80s\" is not a number above 0 and up to %.0f", given, option->most);
    return LL_OK;
}

static ll_status override(const ll_option *option, const char *given, void *member, ll_error *error)
{
    ll_override *setting = member;
    setting->given = true;
    return share(option, given, &setting->value, error);
}

static ll_status choice(const ll_option *option, const char *given, void *member, ll_error *error)
{
    size_t index = 0;
    LL_TRY(ll_name_find(option->choices(), "value", given, &index, error));
    *(uint32_t *)member = (uint32_t)index;
    return LL_OK;
}

/* Takes vLLM's and PyTorch's spellings too. */
static ll_status format(const ll_option *option, const char *given, void *member, ll_error *error)
{
    static const struct {
        const char *name;
        ll_format format;
    } spellings[] = {{"auto", LL_FORMAT_NONE}, {"float32", LL_F32}, {"fp32", LL_F32},
                     {"float16", LL_F16},      {"fp16", LL_F16},    {"half", LL_F16},
                     {"bfloat16", LL_BF16},    {"fp8_e4m3", LL_FP8}};
    (void)option;
    size_t index = 0;
    if (ll_name_find(LL_NAMES(spellings), "format", given, &index, NULL) == LL_OK)
        index = spellings[index].format;
    else
        LL_TRY(ll_name_find(ll_format_names(), "format", given, &index, error));
    *(ll_format *)member = (ll_format)index;
    return LL_OK;
}

static ll_status engine(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    return ll_engine_parse(given, member, error);
}

static ll_status policies(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    return ll_policy_list_parse(given, member, error);
}

static ll_status thresholds(const ll_option *option, const char *given, void *member, ll_error *error)
{
    (void)option;
    return ll_thresholds_parse(given, member, error);
}

/* An ll_switch, which --NAME turns on and --no-NAME off. */
static ll_status toggle(const ll_option *option, const char *given, void *member, ll_error *error)
{
    bool value = false;
    LL_TRY(flag(option, given, &value, error));
    *(ll_switch *)member = value == ll_starts_with(option->name, "no-") ? LL_OFF : LL_ON;
    return LL_OK;
}

/* A bit for each. */
static ll_status questions(const ll_option *option, const char *given, void *member, ll_error *error)
{
    uint32_t *bits = member;
    for (*bits = 0; given;) {
        size_t named = 0;
        LL_TRY(ll_name_find(option->choices(), "question", ll_take_item(&given).text, &named, error));
        *bits |= named < LL_QUESTION_COUNT ? 1U << named : (1U << LL_QUESTION_COUNT) - 1;
    }
    return LL_OK;
}

static ll_status prices(const ll_option *option, const char *given, void *member, ll_error *error)
{
    double unused = 0;
    LL_TRY(text(option, given, member, error));
    return ll_prices_find(given, "", &unused, error);
}

static ll_names modes(void)
{
    static const char *const names[] = {
        [LL_EITHER_MODE] = "either", [LL_AGGREGATED] = "aggregated", [LL_DISAGGREGATED] = "disaggregated"};
    return LL_NAME_LIST(names);
}

static ll_names details(void)
{
    static const char *const names[] = {[LL_RECORD_SUMMARY] = "summary",
                                        [LL_RECORD_REQUESTS] = "requests",
                                        [LL_RECORD_DISPATCHES] = "dispatches"};
    return LL_NAME_LIST(names);
}

#define AT(member) offsetof(ll_options, member)

enum {
    REPLAY = LL_FOR_SIM | LL_FOR_RUN,
    PLANNED = LL_FOR_PLAN | REPLAY | LL_FOR_COMPARE,
    MODELLED = PLANNED | LL_FOR_TRACE_MAKE,
    SERVED = LL_FOR_SIM | LL_FOR_COMPARE,
    GENERATED = REPLAY | LL_FOR_TRACE_MAKE,
    EVERYWHERE = LL_NOT_REPEATED - 1,
    MOST_ROWS = 1 << 24
};

/* clang-format off */
const ll_option ll_option_table[] = {
    {"workload", "model", "WORKLOAD", MODELLED | LL_FOR_MATERIALIZE, text, AT(workload), 0, NULL,
     "a built-in name, a folder, a config.json, a .gguf, or a hub id; "
     "or a graph: a file, kronecker:SCALE or grid:WxH"},
    {"device", NULL, "D", MODELLED | LL_FOR_CALIBRATE, text, AT(device), 0, NULL,
     "a name from `loadline devices`, a JSON file, cuda[:N] or host (the default; run prefers a GPU)"},
    {"engine", NULL, "E", PLANNED | LL_FOR_CALIBRATE, engine, AT(plan.engine), 0, ll_engine_names,
     "who runs the plan, as NAME or NAME@VERSION; it sets the limits' defaults"},
    {"weights", "dtype", "F", MODELLED | LL_FOR_MATERIALIZE, format, AT(plan.weights), 0, ll_format_names,
     "the weights' format, by default the checkpoint's"},
    {"expert-weights", NULL, "F", MODELLED, format, AT(plan.expert_weights), 0, NULL,
     "the format of the routed experts, by default that of the other weights"},
    {"kv-cache-dtype", NULL, "F", MODELLED, format, AT(plan.kv_cache_dtype), 0, NULL,
     "the KV cache's format: f32, f16, bf16 or fp8; by default the activations'"},
    {"state-dtype", "mamba-ssm-cache-dtype", "F", PLANNED, format, AT(plan.state_dtype), 0, NULL,
     "the format of recurrent state, for a model that has any"},
    {"tp", "tensor-parallel-size", "N", MODELLED, count, AT(plan.tp), 1024, NULL,
     "GPUs that share each layer (1)"},
    {"pp", "pipeline-parallel-size", "N", PLANNED, count, AT(plan.pp), 1024, NULL,
     "stages that the layers are divided into (1)"},
    {"dp", "data-parallel-size", "N", PLANNED, count, AT(plan.dp), 1024, NULL,
     "copies of attention, each with its own requests (1); GPUs = tp x pp x dp"},
    {"ep", "expert-parallel-size", "N", MODELLED, count, AT(plan.ep), 1 << 20, NULL,
     "of the tp x dp ranks, those that the experts are spread over (1)"},
    {"enable-expert-parallel", NULL, NULL, PLANNED, flag, AT(plan.expert_parallel), 0, NULL,
     "spread the experts over all of them"},
    {"max-model-len", NULL, "N", MODELLED, count, AT(plan.max_model_len), LL_MOST_LENGTH, NULL,
     "tokens of a request, input and output together; by default the model's limit"},
    {"max-num-seqs", NULL, "N", MODELLED, count, AT(plan.max_num_seqs), LL_MOST_STEP_SEQUENCES, NULL,
     "sequences in a step; by default the engine's (native: 256)"},
    {"max-num-batched-tokens", NULL, "N", MODELLED, count, AT(plan.max_num_batched_tokens), MOST_ROWS, NULL,
     "new tokens in a step (native: 2048)"},
    {"block-size", NULL, "N", PLANNED, count, AT(plan.block_size), 4096, NULL,
     "tokens in a block of the KV pool (native: 16)"},
    {"gpu-memory-utilization", NULL, "F", MODELLED, positive, AT(plan.gpu_memory_utilization), 1, NULL,
     "the budget, as a share of the device's memory (native: 0.9)"},
    {"budget", NULL, "SIZE", MODELLED | LL_FOR_TRACE_MAKE, size, AT(plan.budget_bytes), 0, NULL,
     "the budget in bytes instead, such as 20GiB"},
    {"stream", NULL, NULL, PLANNED, flag, AT(plan.stream), 0, NULL,
     "stream the layers that do not fit the budget from disk, each loading while another computes"},
    {"host-budget", NULL, "SIZE", PLANNED, size_or_zero, AT(plan.host_budget_bytes), 0, NULL,
     "the host's memory for a cache of streamed layers (0: none)"},
    {"layer-cache", NULL, "C", PLANNED, choice, AT(plan.layer_caching), 0, ll_layer_caching_names,
     "which layers the device and the host keep, by default as many as they can pin"},
    {"disk-rate", NULL, "SIZE", PLANNED, size, AT(plan.disk_bytes_per_s), 0, NULL,
     "what the disk gives of streamed layers in a second, such as 7GB; by default measured, or else 3GB"},
    {"mem-fraction-static", NULL, "F", PLANNED, positive, AT(plan.engine_fraction), 1, NULL,
     "SGLang's own setting instead: the share of free memory for the weights and the cache"},
    {"free-gpu-memory-fraction", "kv-cache-free-gpu-memory-fraction", "F", PLANNED, positive, AT(plan.engine_fraction), 1, NULL,
     "TensorRT-LLM's: the cache's share of what a step leaves free"},
    {"enforce-eager", NULL, NULL, PLANNED, flag, AT(plan.enforce_eager), 0, NULL,
     "a third-party engine compiles nothing and captures no CUDA graphs"},
    {"enable-prefix-caching", NULL, NULL, PLANNED, toggle, AT(plan.prefix_caching), 0, NULL,
     "keep the blocks of earlier prompts for later ones that start alike"},
    {"no-enable-prefix-caching", NULL, NULL, PLANNED, toggle, AT(plan.prefix_caching), 0, NULL,
     "do not"},
    {"routing-skew", NULL, "F", GENERATED, override, AT(plan.routing_skew), 100, NULL,
     "the spread of the experts' popularity over its mean: 0 is even; by default the engine's fitted one"},
    {"policy", NULL, "P", LL_FOR_PLAN | REPLAY, policies, AT(policies), 0, ll_policy_names,
     "the launch policy, by default best, or several with commas between them"},
    {"thresholds", NULL, "NAME=N,...", REPLAY, thresholds, AT(thresholds), 0, NULL,
     "of the hints policy, such as sparse_density_bps=300,hysteresis_bps=0"},
    {"explain", NULL, NULL, REPLAY, flag, AT(explain), 0, NULL,
     "give the rules behind a policy's decisions"},
    {"tune", NULL, NULL, LL_FOR_SIM, flag, AT(tune), 0, NULL,
     "find the best thresholds for a trace of hints, and try them on a part that was held out"},
    {"source", NULL, "ID", GENERATED, text, AT(source), 0, NULL,
     "the node that a graph's traversal starts from; by default the one with most edges"},
    {"threads", NULL, "N", LL_FOR_PLAN | REPLAY | LL_FOR_CALIBRATE, count, AT(threads), 1024, NULL,
     "on the host; by default one for each core"},
    {"kernels", NULL, "SET", LL_FOR_PLAN | REPLAY | LL_FOR_CALIBRATE, text, AT(kernels), 0, NULL,
     "avx512, avx2 or reference on the host, or a set from `loadline targets`; by default the fastest"},

    {"replicas", NULL, "N", SERVED, count, AT(serving.replicas), 1024, NULL,
     "copies of the server, behind a router (1)"},
    {"router", NULL, "R", SERVED, choice, AT(serving.routing), 0, ll_routing_names,
     "how a request finds its replica, by default least-loaded"},
    {"prefill-replicas", NULL, "N", SERVED, count, AT(serving.prefill_replicas), 1024, NULL,
     "further servers that only prefill; the replicas then fetch the KV cache and decode"},
    {"prefill-tp", NULL, "N", SERVED, count, AT(serving.prefill_tp), 1024, NULL,
     "GPUs of each of those, all tensor-parallel; by default they are like the replicas"},
    {"kv-transfer-rate", NULL, "SIZE", SERVED, size, AT(serving.transfer_bytes_per_s), 0, NULL,
     "what a GPU sends of the KV cache in a second, such as 50GB; by default its link's rate"},
    {"num-speculative-tokens", NULL, "N", SERVED, count, AT(serving.speculative_tokens), 64, NULL,
     "guesses that each decode also verifies"},
    {"acceptance-rate", NULL, "F", SERVED, share, AT(serving.acceptance), 1, NULL,
     "the chance that a guess is right, if those before it were"},

    {"trace", NULL, "FILE", GENERATED | LL_FOR_TRACE_INFO | LL_FOR_TRACE_CONVERT, text, AT(trace), 0, NULL,
     "a trace of requests or of hints, plain, zstd or gzip; - is standard input"},
    {"limit", NULL, "N", GENERATED | LL_FOR_TRACE_INFO | LL_FOR_TRACE_CONVERT, count, AT(limit), LL_MOST_REQUESTS, NULL,
     "only the trace's first N requests"},
    {"speedup", NULL, "F", GENERATED | LL_FOR_TRACE_CONVERT, positive, AT(speedup), 1e12, NULL,
     "divide the trace's arrival times by F"},
    {"requests", NULL, "N", GENERATED, count, AT(shape.requests), LL_MOST_REQUESTS, NULL,
     "generate this many requests"},
    {"input-tokens", NULL, "N", GENERATED, count, AT(shape.input_tokens), LL_MOST_LENGTH, NULL,
     "the input of each"},
    {"output-tokens", NULL, "N", GENERATED, count, AT(shape.output_tokens), LL_MOST_LENGTH, NULL,
     "the output of each"},
    {"prefix-tokens", NULL, "N", GENERATED, count, AT(prefix_tokens), LL_MOST_LENGTH, NULL,
     "of the input, the leading tokens that all of them share"},
    {"range-ratio", NULL, "F", GENERATED, share, AT(shape.range_ratio), 1, NULL,
     "draw each length from F to 1 times those (1)"},
    {"rate", NULL, "R", GENERATED | LL_FOR_TRACE_CONVERT, positive, AT(rate), 1e12, NULL,
     "an open loop: Poisson arrivals, R a second"},
    {"concurrency", NULL, "N", LL_FOR_PLAN | GENERATED, count, AT(concurrency), LL_MOST_REQUESTS, NULL,
     "a closed loop: N clients, each sending when its last request ends; a plan must hold N full-length sequences"},
    {"seed", NULL, "N", GENERATED | LL_FOR_PLAN | LL_FOR_COMPARE | LL_FOR_TRACE_CONVERT, whole, AT(seed), 0, NULL,
     "of everything that is drawn at random (0)"},

    {"usd-per-hour", NULL, "PRICES", REPLAY, prices, AT(prices), 0, NULL,
     "your price for one GPU, such as 2.5 or h100-sxm=2.5,h200-sxm=3.2; by default an assumed one"},
    {"ttft-ms", "ttft", "MS", LL_FOR_SIZE, positive, AT(search.goals.ttft_ms), 1e9, NULL,
     "the goal for the time to the first token (2000)"},
    {"tpot-ms", "tpot", "MS", LL_FOR_SIZE, positive, AT(search.goals.tpot_ms), 1e9, NULL,
     "the goal for the time of each later token (100)"},
    {"percentile", NULL, "P", LL_FOR_SIZE, choice, AT(search.goals.percentile), 0, ll_percentile_names,
     "of the requests, that must meet each goal, by default the first of"},
    {"serving-mode", NULL, "MODE", LL_FOR_SIZE, choice, AT(search.mode), 0, modes,
     "whether to search servers that only prefill, by default the first of"},
    {"max-gpus", NULL, "N", LL_FOR_SIZE, count, AT(search.most_gpus), 1024, NULL,
     "the largest deployment to consider (256)"},
    {"top", NULL, "N", LL_FOR_SIZE, count, AT(search.finalists), LL_MOST_FINALISTS, NULL,
     "how many deployments to show and to store (5)"},
    {"exhaustive", NULL, NULL, LL_FOR_SIZE, flag, AT(search.is_exhaustive), 0, NULL,
     "rule nothing out by estimates: replay every deployment that could be cheaper"},
    {"scenario", NULL, "FILE", LL_FOR_SIZE | LL_FOR_SWEEP, text, AT(search.scenario), 0, NULL,
     "flags from a file, as lines of name = values; those on the command line override them"},
    {"jobs", "j", "N", LL_FOR_SIZE | LL_FOR_SWEEP, count, AT(search.jobs), 1024, NULL,
     "processes to work in; by default one for each core"},
    {"shard", NULL, "I/N", LL_FOR_SWEEP, text, AT(search.shard), 0, NULL,
     "only every Nth point, from the Ith, which counts from 1"},
    {"slurm", NULL, "FILE", LL_FOR_SWEEP, text, AT(search.slurm), 0, NULL,
     "write the batch script of a Slurm job array instead, with a shard and a store for each task"},
    {"tasks", NULL, "N", LL_FOR_SWEEP, count, AT(search.tasks), 100000, NULL,
     "of that array (16)"},

    {"tokens", NULL, "IDS", LL_FOR_RUN, text, AT(tokens), 0, NULL,
     "run these token ids (5,9,2) instead of traffic, then --output-tokens greedy ones"},
    {"prefill", NULL, "N", LL_FOR_RUN, count, AT(prefill), LL_MOST_LENGTH, NULL,
     "prefill the first N of them, by default all, and decode the rest one at a time"},
    {"logits", NULL, "FILE", LL_FOR_RUN | LL_NOT_REPEATED, text, AT(logits), 0, NULL,
     "write a row of little-endian f32 logits for each position from N - 1 on"},
    {"memory-tolerance", NULL, "F", LL_FOR_RUN | LL_FOR_COMPARE, share, AT(memory_tolerance), 1000, NULL,
     "the relative error that still confirms the memory (0.02)"},
    {"time-tolerance", NULL, "F", LL_FOR_RUN | LL_FOR_COMPARE, share, AT(time_tolerance), 1000, NULL,
     "the relative error that still confirms the time (0.15)"},
    {"ttft-tolerance", NULL, "F", LL_FOR_COMPARE | LL_NOT_REPEATED, share, AT(ttft_tolerance), 1000, NULL,
     "the same for TTFT, which varies more between two runs of one server (0.3)"},
    {"save-correction", NULL, "FILE", LL_FOR_COMPARE | LL_NOT_REPEATED, text, AT(save_correction), 0, NULL,
     "write a device file that makes this deployment's answers agree with the hardware"},
    {"calibration-seconds", NULL, "F", REPLAY | LL_FOR_CALIBRATE, positive, AT(calibration_seconds), 600, NULL,
     "how long a calibration of this machine measures (20)"},
    {"from", NULL, "FILE", LL_FOR_CALIBRATE, text, AT(from), 0, NULL,
     "fit a table of timed kernels, or of serving benchmarks, instead of measuring"},
    {"models", NULL, "FOLDER", LL_FOR_CALIBRATE, text, AT(models), 0, NULL,
     "holds the models that a table of serving benchmarks names"},
    {"fresh", NULL, NULL, LL_FOR_CALIBRATE, flag, AT(fresh), 0, NULL,
     "start its fit from round guesses, not from the built-in overheads"},

    {"buffers", NULL, "FILE", LL_FOR_PACK, text, AT(buffers), 0, NULL,
     "CSV with id,lower,upper,size, where upper is exclusive; - is standard input"},
    {"capacity", NULL, "SIZE", LL_FOR_PACK, size, AT(pack.capacity_bytes), 0, NULL,
     "stop at the first packing that fits this; by default, seek the smallest"},
    {"align", "alignment", "SIZE", LL_FOR_PACK, size, AT(pack.alignment), 0, NULL,
     "every offset is a multiple of this (1)"},
    {"timeout", NULL, "SECONDS", LL_FOR_PACK, share, AT(timeout_s), 1e9, NULL,
     "when to stop improving (10); 0 gives the first answer"},
    {"effort", NULL, "STEPS", LL_FOR_PACK, whole, AT(pack.steps), 0, NULL,
     "a limit in steps of about a nanosecond instead, so that every run gives the same answer"},
    {"check", NULL, NULL, LL_FOR_PACK, flag, AT(check), 0, NULL,
     "check the file's own offsets, and pack nothing"},
    {"svg", NULL, "FILE", LL_FOR_PACK, text, AT(svg), 0, NULL,
     "draw the packing"},

    {"repeat", NULL, "RUN", REPLAY | LL_NOT_REPEATED, run_id, AT(repeat), 0, NULL,
     "take a stored run's model, device, traffic and flags; other flags override them"},
    {"record", NULL, "WHAT", REPLAY, choice, AT(record), 0, details,
     "how much the store keeps, by default requests"},
    {"run", NULL, "RUN", LL_FOR_RUNS | LL_FOR_EXPORT, run_id, AT(run), 0, NULL,
     "one run, by its number"},
    {"view", NULL, "VIEW", LL_FOR_EXPORT, choice, AT(view), 0, ll_view_names,
     "what to export, by default runs"},
    {"inputs", NULL, "FOLDER", LL_FOR_EXPORT, text, AT(inputs), 0, NULL,
     "write the run's config, device, options and trace there instead"},
    {"perfetto", NULL, "FILE", LL_FOR_EXPORT, text, AT(perfetto), 0, NULL,
     "write the run's timeline instead, as JSON for Perfetto; a name that ends in .gz is compressed"},
    {"title", NULL, "TEXT", LL_FOR_REPORT, text, AT(title), 0, NULL,
     "the report's heading"},
    {"working-set", NULL, "SIZE", LL_FOR_MATERIALIZE, size, AT(working_set_bytes), 0, NULL,
     "the most memory that the tiles in flight may take (64MiB)"},
    {"max-shard-size", NULL, "SIZE", LL_FOR_MATERIALIZE, size, AT(shard_bytes), 0, NULL,
     "of each file that is written (5GB)"},
    {"dry-run", NULL, NULL, LL_FOR_MATERIALIZE, flag, AT(dry_run), 0, NULL,
     "predict the report from the headers or the config, and write nothing"},
    {"overwrite", NULL, NULL, LL_FOR_MATERIALIZE, flag, AT(overwrite), 0, NULL,
     "replace the checkpoint in --out, once the new one is whole"},

    {"db", NULL, "FILE", REPLAY | LL_FOR_RUNS | LL_FOR_EXPORT | LL_FOR_COMPARE | LL_FOR_REPORT | LL_FOR_MERGE | LL_NOT_REPEATED, text, AT(db), 0, NULL,
     "the store (loadline.db); :memory: keeps nothing"},
    {"find", NULL, "WHAT", LL_FOR_PLAN, questions, AT(questions), 0, ll_question_names,
     "the longest, most, fewest or widest that fits, or several with commas between them"},
    {"all-nodes", NULL, NULL, LL_FOR_PLAN, flag, AT(all_nodes), 0, NULL,
     "list every node, not only the largest"},
    {"keep-order", NULL, NULL, LL_FOR_PLAN, flag, AT(keep_order), 0, NULL,
     "run an operator graph's nodes in the file's order, not in the one with the lowest peak"},
    {"dot", NULL, "FILE", LL_FOR_PLAN, text, AT(dot), 0, NULL,
     "write the graph for Graphviz"},
    {"out", NULL, "FILE", LL_FOR_CALIBRATE | LL_FOR_TRACE_MAKE | LL_FOR_TRACE_CONVERT | LL_FOR_EXPORT | LL_FOR_PACK | LL_FOR_MATERIALIZE | LL_FOR_REPORT, text, AT(out), 0, NULL,
     "write to this file, or for a checkpoint this folder; a file that ends in .zst or .gz is compressed"},
    {"json", NULL, NULL, EVERYWHERE | LL_NOT_REPEATED, flag, AT(json), 0, NULL,
     "print one JSON object and nothing else"},
};
/* clang-format on */

const size_t ll_option_count = LL_COUNT(ll_option_table);
_Static_assert(LL_COUNT(ll_option_table) <= LL_MOST_OPTIONS, "ll_options has a text for each option");
