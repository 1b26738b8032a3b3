/* loadline export: a view of the store as CSV or JSON, a timeline, or the files that a run started from. */
#include <stdlib.h>

#include "api/outputs.h"
#include "api/replay/scenario.h"
#include "cli/command.h"
#include "cli/export/perfetto.h"
#include "cli/export/rows.h"

static ll_status export_rows(const ll_options *options, ll_query *query, ll_error *error)
{
    row_source rows = {query, ll_name_at(ll_view_names(), options->view), 0};
    if (!query->has_row && options->view != LL_VIEW_RUNS)
        fprintf(stderr, "loadline: no %s were kept; --record says how much a run keeps\n", rows.key);
    if (!is_a_file(options->out))
        return (options->json ? write_json_rows : write_csv_rows)(&rows, stdout, error);
    bool as_json = ll_path_is_json(options->out);
    LL_TRY(ll_write_file(options->out, as_json ? write_json_rows : write_csv_rows, &rows, error));
    print_written(options, options->out, "rows", rows.written);
    return LL_OK;
}

static ll_status write_text(void *text, FILE *stream, ll_error *error)
{
    (void)error;
    fputs(text, stream);
    return LL_OK;
}

static ll_status export_file(const char *folder, const char *name, ll_write_fn *write, void *source,
                             ll_error *error)
{
    return ll_write_file(ll_path_join(folder, name).text, write, source, error);
}

static ll_status export_trace(const char *folder, const ll_bytes *saved, ll_error *error)
{
    ll_input *input = NULL;
    ll_traffic traffic = {0};
    LL_TRY(ll_input_open_memory("the stored trace", saved->data, saved->size, &input, error));
    ll_status status = ll_traffic_read(input, 0, &traffic, error);
    if (status == LL_OK)
        status = export_file(folder, ll_input_names[LL_INPUT_TRACE], ll_traffic_write_csv, &traffic, error);
    ll_traffic_free(&traffic);
    ll_input_close(input);
    return status;
}

static ll_status export_inputs(const ll_options *options, ll_query *query, ll_error *error)
{
    const char *folder = options->inputs;
    /* A config.json that is already there may be the user's only copy. */
    if (ll_path_exists(folder))
        return LL_REFUSE(error, "--inputs %.800s exists already; name a new folder", folder);
    LL_TRY(ll_make_folders(folder, error));
    const char *flags = ll_query_get(query, "options").text;
    LL_TRY(export_file(folder, "options.json", write_text, (void *)(flags ? flags : "{}"), error));
    uint64_t written = 1;
    for (size_t i = 0; i < LL_INPUT_COUNT; i++) {
        ll_bytes input = {0};
        ll_status status = ll_store_read_input(query->store, options->run, ll_input_names[i], &input.data,
                                               &input.size, error);
        if (input.data)
            status = i == LL_INPUT_TRACE
                         ? export_trace(folder, &input, error)
                         : export_file(folder, ll_input_names[i], write_text, input.data, error);
        written += input.data != NULL;
        free(input.data);
        LL_TRY(status);
    }
    print_written(options, folder, "files", written);
    return LL_OK;
}

static ll_status export_timeline(const ll_options *options, ll_query *query, ll_error *error)
{
    perfetto_source source = {.store = query->store, .run_id = options->run};
    LL_TRY(ll_check_output(options, "perfetto", NULL, error));
    LL_TRY(ll_write_file(options->perfetto, write_perfetto, &source, error));
    if (source.dispatches == 0)
        fputs("loadline: no dispatches were kept; --record dispatches keeps them\n", stderr);
    if (is_a_file(options->perfetto))
        print_written(options, options->perfetto, "events", source.events);
    return LL_OK;
}

static ll_status run(const ll_options *options, ll_error *error)
{
    if (!options->inputs && !options->perfetto)
        return with_query(options, options->view, export_rows, error);
    if (!options->run || options->out || ll_options_given(options, "view") ||
        (options->inputs && options->perfetto))
        return LL_REFUSE(error, "--%s takes one run, and no --view, --out or --%s",
                         options->inputs ? "inputs" : "perfetto", options->inputs ? "perfetto" : "inputs");
    return with_query(options, LL_VIEW_RUNS, options->inputs ? export_inputs : export_timeline, error);
}

const command export_command = {
    .name = "export",
    .operand = "run",
    .use = LL_FOR_EXPORT,
    .summary = "write a view of the store as CSV or JSON, or a timeline for Perfetto",
    .examples = "export --out runs.csv\n"
                "export 3 --view requests --out requests.csv\n"
                "export 3 --perfetto timeline.json.gz\n"
                "export 3 --inputs run-3",
    .run = run,
};
