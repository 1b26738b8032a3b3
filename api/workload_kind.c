/* Telling a workload's kind. */
#include "api/workload_kind.h"

#include <string.h>

#include "base/array.h"
#include "base/input.h"
#include "base/json_stream.h"
#include "base/path.h"
#include "planner/operators/file.h"
#include "traces/graphs/graph.h"

/* A model's file is JSON or binary, so any other text is taken for a graph. */
static bool holds_other_text(const char *path)
{
    enum {
        LOOKAHEAD_BYTES = 64
    };
    ll_input *input = NULL;
    char *start = NULL;
    size_t size = 0;
    bool is_json = false;
    bool is_text =
        ll_input_open(path, &input, NULL) == LL_OK && ll_json_stream_detect(input, &is_json, NULL) == LL_OK &&
        ll_input_peek(input, LOOKAHEAD_BYTES, &start, &size, NULL) == LL_OK && strlen(start) == size;
    ll_input_close(input);
    return is_text && !is_json;
}

static bool is_graph(const char *workload)
{
    static const char *const graphs[] = {".el", ".edges", ".mtx", ".graphml"};
    static const char *const models[] = {".json", ".safetensors", ".gguf", ".bin", ".pth"};
    if (ll_path_is_folder(workload))
        return false;
    for (size_t i = 0; i < LL_COUNT(graphs); i++)
        if (ll_ends_with(workload, graphs[i]))
            return true;
    for (size_t i = 0; i < LL_COUNT(models); i++)
        if (ll_ends_with(workload, models[i]))
            return false;
    /* A pipe can be read only once, so it is not looked into. */
    if (ll_path_exists(workload))
        return ll_path_is_file(workload) && holds_other_text(workload);
    return strcmp(workload, "-") == 0 || ll_is_generated_graph(workload);
}

static bool has_effect(const ll_option *option, ll_workload_kind kind)
{
    static const unsigned needed[] = {[LL_WORKLOAD_GRAPH] = LL_ON_GRAPHS,
                                      [LL_WORKLOAD_OPERATORS] = LL_ON_OPERATORS,
                                      [LL_WORKLOAD_HINTS] = LL_ON_HINTS};
    return kind == LL_WORKLOAD_MODEL ? !(option->uses & LL_NOT_ON_MODELS) : option->uses & needed[kind];
}

ll_status ll_workload_kind_of(const ll_options *options, ll_workload_kind *kind, ll_error *error)
{
    static const char *const described[] = {
        [LL_WORKLOAD_MODEL] = "a model",
        [LL_WORKLOAD_GRAPH] = "a graph",
        [LL_WORKLOAD_OPERATORS] = "an operator graph, which only plan takes",
        [LL_WORKLOAD_HINTS] = "a trace of hints; for a trace of requests, name a model",
    };
    if (options->workload && ll_is_operator_file(options->workload))
        *kind = LL_WORKLOAD_OPERATORS;
    else if (options->workload)
        *kind = is_graph(options->workload) ? LL_WORKLOAD_GRAPH : LL_WORKLOAD_MODEL;
    else
        *kind = options->trace ? LL_WORKLOAD_HINTS : LL_WORKLOAD_MODEL;
    if (!options->workload && !options->trace)
        return LL_OK;
    if (options->tune && options->workload)
        return LL_REFUSE(error,
                         "--tune takes a trace of hints, which loadline trace make records of a workload");
    for (size_t i = 0; i < ll_option_count; i++)
        if (options->texts[i] && !has_effect(&ll_option_table[i], *kind))
            return LL_REFUSE(error, "--%s has no effect on %s", ll_option_table[i].name, described[*kind]);
    return LL_OK;
}
