/* Reading CSV: finding the header and the delimiter, then telling rows of data from the rest. */
#include "base/csv.h"

#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/csv_row.h"
#include "base/date.h"
#include "base/number.h"

enum {
    MOST_LINES_ABOVE_HEADER = 1000,
    MOST_IDLE_ROWS = 1 << 22 /* one after another: four times a spreadsheet's height */
};

struct ll_csv {
    ll_lines lines;
    uint64_t row_line;
    ll_csv_row header, row;
    char delimiter;
    ll_notation notation;
    bool zoned_dates, unzoned_dates;
};

ll_status ll_csv_at_row(ll_status status, const ll_csv *csv, ll_error *error)
{
    return ll_at_line(status, csv->lines.input, csv->row_line, error);
}

ll_names ll_csv_header(const ll_csv *csv)
{
    return (ll_names){(const char *const *)csv->header.cells, csv->header.count, sizeof(char *)};
}

/* The number of cells up to the last that holds anything. */
static size_t filled_width(const ll_csv_row *row)
{
    size_t width = row->count;
    while (width > 0 && !row->cells[width - 1][0])
        width--;
    return width;
}

static bool looks_like_data(const ll_csv_row *row)
{
    size_t numbers = 0;
    for (size_t i = 0; i < row->count; i++)
        numbers += row->cells[i][0] && !row->cells[i][strspn(row->cells[i], "0123456789.")];
    return numbers >= 2;
}

/* Sets the delimiter if one makes a header of the line, and `is_data` if one makes data of it. */
static ll_status try_as_header(ll_csv *csv, const char *line, ll_csv_header_fn *is_header, char declared,
                               bool *is_data, ll_error *error)
{
    const char delimiters[] = {declared, ',', ';', '\t', '|'};
    for (size_t i = declared ? 0 : 1; i < LL_COUNT(delimiters) && !csv->delimiter; i++) {
        ll_status status = ll_csv_row_copy(&csv->header, &csv->lines, line, delimiters[i], error);
        if (status == LL_BAD_INPUT || (ll_is_comment(line) && line[1] != delimiters[i]))
            continue;
        LL_TRY(status);
        if (is_header(ll_csv_header(csv)))
            csv->delimiter = delimiters[i];
        *is_data |= looks_like_data(&csv->header);
    }
    return LL_OK;
}

static ll_status find_header(ll_csv *csv, ll_csv_header_fn *is_header, const char *advice, ll_error *error)
{
    ll_excerpt first = {""};
    char declared = 0;
    for (bool is_data = false; !is_data && csv->lines.number < MOST_LINES_ABOVE_HEADER;) {
        char *line = NULL;
        size_t length = 0;
        LL_TRY(ll_lines_next(&csv->lines, &line, &length, error));
        if (!line)
            break;
        if (strncasecmp(line, "sep=", strlen("sep=")) == 0)
            declared = line[strlen("sep=")];
        else if (!first.text[0])
            first = ll_excerpt_of(line);
        LL_TRY(try_as_header(csv, line, is_header, declared, &is_data, error));
        if (csv->delimiter)
            return LL_OK;
    }
    const char *name = ll_input_name(csv->lines.input);
    if (!first.text[0] && csv->lines.number < MOST_LINES_ABOVE_HEADER)
        return LL_REFUSE(error, "%s: it is empty; %s", name, advice);
    return LL_REFUSE(error, "%s: it starts \"%s\", with no known header above the data; %s", name, first.text,
                     advice);
}

ll_status ll_csv_open(ll_input *input, ll_csv_header_fn *is_header, const char *advice, ll_csv **csv,
                      ll_error *error)
{
    ll_csv *opened = calloc(1, sizeof *opened);
    *csv = NULL;
    if (!opened)
        return LL_NO_MEMORY(error);
    opened->lines.input = input;
    ll_status status = find_header(opened, is_header, advice, error);
    if (status != LL_OK) {
        ll_csv_close(opened);
        return status;
    }
    opened->row_line = opened->lines.number;
    opened->header.count = filled_width(&opened->header);
    *csv = opened;
    return LL_OK;
}

void ll_csv_close(ll_csv *csv)
{
    if (!csv)
        return;
    ll_csv_row_free(&csv->header);
    ll_csv_row_free(&csv->row);
    free(csv);
}

ll_status ll_csv_column(const ll_csv *csv, const char *name, size_t *column, ll_error *error)
{
    *column = ll_column_among(ll_csv_header(csv), name);
    for (size_t i = csv->header.count; i-- > 0 && i > *column;)
        if (ll_same_column(csv->header.cells[i], name))
            return ll_csv_at_row(LL_REFUSE(error, "the header has %s twice; remove or rename one", name), csv,
                                 error);
    return LL_OK;
}

static bool repeats_header(const ll_csv *csv)
{
    for (size_t i = 0; i < csv->header.count; i++)
        if (strcmp(ll_csv_text(csv, i), csv->header.cells[i]) != 0)
            return false;
    return true;
}

/* A blank row, a comment, or the header again where two files were joined. A row that starts like a comment
 * and has the shape of the others is data: a spreadsheet's #N/A, perhaps. */
static bool is_idle(const ll_csv *csv)
{
    size_t width = filled_width(&csv->row);
    bool unlike_data = csv->row.count < csv->header.count || (width == 1 && csv->header.count > 1);
    return width == 0 || (unlike_data && ll_is_comment(csv->row.cells[0])) || repeats_header(csv);
}

/* With a cell too many or too few, values may have slid into the wrong columns. */
static ll_status check_width(const ll_csv *csv, ll_error *error)
{
    if (csv->row.count >= csv->header.count && filled_width(&csv->row) <= csv->header.count)
        return LL_OK;
    bool wide = csv->row.count > csv->header.count;
    ll_error_set(error, "the header has %zu cells, and the row that starts \"%s\" has %zu; %s",
                 csv->header.count, ll_excerpt_of(csv->row.cells[0]).text, csv->row.count,
                 wide ? "put quotes round a value that holds the delimiter" : "complete it, or remove it");
    return ll_csv_at_row(LL_BAD_INPUT, csv, error);
}

ll_status ll_csv_next(ll_csv *csv, bool *more, ll_error *error)
{
    for (size_t idle = 0; idle < MOST_IDLE_ROWS; idle++) {
        char *line = NULL;
        size_t length = 0;
        LL_TRY(ll_lines_next(&csv->lines, &line, &length, error));
        *more = line != NULL;
        if (!line)
            return LL_OK;
        csv->row_line = csv->lines.number;
        LL_TRY(ll_csv_row_split(&csv->row, &csv->lines, line, csv->delimiter, error));
        if (!is_idle(csv))
            return check_width(csv, error);
    }
    return ll_csv_at_row(LL_REFUSE(error, "%s rows have held no data", ll_show_count(MOST_IDLE_ROWS).text),
                         csv, error);
}

uint64_t ll_csv_line(const ll_csv *csv)
{
    return csv->row_line;
}

const char *ll_csv_text(const ll_csv *csv, size_t column)
{
    return column < csv->row.count ? csv->row.cells[column] : "";
}

ll_status ll_csv_number(ll_csv *csv, size_t column, ll_fixed_point form, uint64_t *value, ll_error *error)
{
    /* Commas between cells imply a decimal point. Other delimiters are used with either mark. */
    csv->notation.likely_mark = csv->delimiter == ',' ? '.' : '\0';
    const char *name = csv->header.cells[column];
    ll_status status = ll_decimal_read(name, ll_csv_text(csv, column), form, &csv->notation, value, error);
    return status == LL_OK ? LL_OK : ll_csv_at_row(status, csv, error);
}

ll_status ll_csv_date(ll_csv *csv, size_t column, uint64_t *ns, ll_error *error)
{
    const char *name = csv->header.cells[column];
    const char *text = ll_csv_text(csv, column);
    ll_instant instant = {0};
    LL_TRY(ll_csv_at_row(ll_date_read(name, text, &instant, error), csv, error));
    *ns = instant.ns;
    *(instant.zoned ? &csv->zoned_dates : &csv->unzoned_dates) = true;
    if (!csv->zoned_dates || !csv->unzoned_dates)
        return LL_OK;
    ll_error_set(error, "%s is \"%s\"; give a zone on every row or on none", name, ll_excerpt_of(text).text);
    return ll_csv_at_row(LL_BAD_INPUT, csv, error);
}
