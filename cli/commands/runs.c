/* loadline runs: what the store holds. */
#include <inttypes.h>
#include <math.h>

#include "cli/command.h"
#include "cli/export/rows.h"
#include "cli/print/table.h"

static const char *text(const ll_query *query, const char *column)
{
    const char *value = ll_query_get(query, column).text;
    return value ? value : "-";
}

static ll_shown count(const ll_query *query, const char *column)
{
    ll_value value = ll_query_get(query, column);
    return value.kind == LL_VALUE_WHOLE ? ll_show_count(value.whole) : (ll_shown){"-"};
}

static ll_shown milliseconds(const ll_query *query, const char *column)
{
    ll_value value = ll_query_get(query, column);
    return ms_cell(value.kind == LL_VALUE_REAL ? value.real : NAN);
}

static ll_status print_list(ll_query *q, ll_error *error)
{
    table t = {.layout = "rlllllrrr"};
    ll_status status = LL_OK;
    table_heading(&t, "run\tcreated\tstatus\tmodel\tweights\tdevice\tcompleted\tp99 TTFT\tp99 TPOT");
    for (; status == LL_OK && q->has_row; status = ll_query_next(q, error))
        table_add(&t, "%" PRIu64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", ll_query_get(q, "run_id").whole,
                  text(q, "created"), text(q, "status"), text(q, "model"), text(q, "quant"),
                  text(q, "device"), count(q, "completed").text, milliseconds(q, "ttft_ms_p99").text,
                  milliseconds(q, "tpot_ms_p99").text);
    ll_status printed = table_print(&t, status == LL_OK ? error : NULL);
    return status == LL_OK ? printed : status;
}

static ll_status print_one(const ll_query *query, ll_error *error)
{
    table t = {.layout = "ll"};
    for (int i = 0; i < query->column_count; i++) {
        const char *column = ll_query_column(query, i);
        ll_value value = ll_query_value(query, i);
        if (value.kind == LL_VALUE_REAL)
            table_add(&t, "%s\t%.3f", column, value.real);
        else if (value.kind != LL_VALUE_NONE)
            table_add(&t, "%s\t%s", column, value.text ? value.text : ll_show_count(value.whole).text);
    }
    LL_TRY(table_print(&t, error));
    printf("\nTo repeat it: loadline %s --repeat %" PRIu64 "\n", text(query, "command"),
           ll_query_get(query, "run_id").whole);
    return LL_OK;
}

static ll_status print(const ll_options *options, ll_query *query, ll_error *error)
{
    if (options->json)
        return write_json_rows(&(row_source){query, "runs", 0}, stdout, error);
    return options->run ? print_one(query, error) : print_list(query, error);
}

static ll_status run(const ll_options *options, ll_error *error)
{
    return with_query(options, LL_VIEW_RUNS, print, error);
}

const command runs_command = {
    .name = "runs",
    .operand = "run",
    .use = LL_FOR_RUNS,
    .summary = "list the stored runs, or show one",
    .examples = "runs\n"
                "runs 3 --db results.db",
    .run = run,
};
