/* Requests from the rows of a CSV file. */
#include "traces/source.h"

#include "base/csv.h"

typedef struct csv_source {
    ll_csv *csv;
    size_t arrival, input, output, prefix, distance; /* columns */
} csv_source;

static bool is_header(ll_names cells)
{
    return ll_trace_format_of(LL_TRACE_CSV, cells) != NULL;
}

static ll_status find_columns(csv_source *source, const ll_trace_format *format, ll_error *error)
{
    LL_TRY(ll_csv_column(source->csv, format->arrival, &source->arrival, error));
    LL_TRY(ll_csv_column(source->csv, format->input, &source->input, error));
    LL_TRY(ll_csv_column(source->csv, format->output, &source->output, error));
    source->prefix = source->distance = LL_NO_COLUMN;
    if (!format->prefix)
        return LL_OK;
    LL_TRY(ll_csv_column(source->csv, format->prefix, &source->prefix, error));
    return ll_csv_column(source->csv, format->distance, &source->distance, error);
}

static ll_status check_columns(const csv_source *source, const ll_trace_layout *layout, ll_error *error)
{
    const ll_trace_format *format = layout->format;
    if (source->input == LL_NO_COLUMN || source->output == LL_NO_COLUMN)
        return LL_REFUSE(error, "the header needs both %s and %s, and has only one", format->input,
                         format->output);
    return layout->timed ? LL_OK : ll_trace_check_untimed(format, ll_csv_header(source->csv), error);
}

static ll_status open_source(void *state, ll_input *input, ll_trace_layout *layout, ll_error *error)
{
    csv_source *source = state;
    LL_TRY(ll_csv_open(input, is_header, ll_trace_advice, &source->csv, error));
    layout->format = ll_trace_format_of(LL_TRACE_CSV, ll_csv_header(source->csv));
    LL_TRY(find_columns(source, layout->format, error));
    layout->timed = source->arrival != LL_NO_COLUMN;
    return ll_csv_at_row(check_columns(source, layout, error), source->csv, error);
}

static ll_status read_time(csv_source *source, ll_trace_clock clock, uint64_t *ns, ll_error *error)
{
    if (clock == LL_CLOCK_DATE)
        return ll_csv_date(source->csv, source->arrival, ns, error);
    return ll_csv_number(source->csv, source->arrival, LL_TIME_ON(clock), ns, error);
}

static ll_status read_tokens(ll_csv *csv, size_t column, uint32_t *tokens, ll_error *error)
{
    uint64_t count = 0;
    LL_TRY(ll_csv_number(csv, column, LL_TOKEN_COUNT, &count, error));
    *tokens = (uint32_t)count;
    return LL_OK;
}

/* Under a column of labels, a spreadsheet's totals would pass for one huge request. */
static bool is_totals(const ll_csv *csv)
{
    const char *label = ll_csv_text(csv, 0);
    static const char *const labels[] = {"total", "totals", "grand total", "sum"};
    return !ll_is_digit(label[0]) && ll_column_among(LL_NAME_LIST(labels), label) != LL_NO_COLUMN;
}

static ll_status next_record(void *state, const ll_trace_layout *layout, ll_trace_record *record, bool *more,
                             ll_error *error)
{
    csv_source *source = state;
    LL_TRY(ll_csv_next(source->csv, more, error));
    if (!*more)
        return LL_OK;
    if (is_totals(source->csv))
        return ll_csv_at_row(LL_REFUSE(error, "this row holds totals, not a request; remove it"), source->csv,
                             error);
    if (layout->timed)
        LL_TRY(read_time(source, layout->format->clock, &record->time_ns, error));
    if (*ll_csv_text(source->csv, source->prefix))
        LL_TRY(read_tokens(source->csv, source->prefix, &record->prefix_tokens, error));
    if (*ll_csv_text(source->csv, source->distance))
        LL_TRY(read_tokens(source->csv, source->distance, &record->prefix_distance, error));
    LL_TRY(read_tokens(source->csv, source->input, &record->input_tokens, error));
    return read_tokens(source->csv, source->output, &record->output_tokens, error);
}

static uint64_t line_of(const void *state)
{
    return ll_csv_line(((const csv_source *)state)->csv);
}

static void close_source(void *state)
{
    ll_csv_close(((csv_source *)state)->csv);
}

const ll_trace_source ll_csv_trace_source = {sizeof(csv_source), open_source, next_record, line_of,
                                             close_source};
