/* Edge lists: a line for each directed edge, with its two ends and perhaps more that is ignored.
 *
 * Ids are whole numbers or names, and the first rows decide which: a few rows of words above rows of numbers
 * are a title or a header. Among numbers, a word is a mistake and is refused. */
#include "traces/graphs/draft.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "base/column.h"
#include "base/csv_row.h"
#include "base/decimal.h"
#include "base/number.h"

enum {
    MOST_TITLE_ROWS = 5,
    MOST_WORDS = 16,     /* that are looked at in a line without a delimiter */
    MOST_NAMED_CELLS = 3 /* without a header, which tells a list of names from prose */
};

typedef struct reader {
    ll_lines lines;
    ll_graph_draft *draft;
    ll_csv_row row;
    char *words[MOST_WORDS];
    size_t from, to; /* columns */
    bool has_header, numbered;
    uint32_t unsure_rows; /* of words, since the start or the header */
    uint64_t stray_line;  /* the first of those that cannot be an edge */
} reader;

/* 0 for blanks. Two numbers with a blank between them may be followed by anything. */
static char delimiter_of(const char *line)
{
    const char *gap = line + strspn(line, "0123456789");
    const char *next = gap + strspn(gap, " \t");
    if (gap > line && next > gap && ll_is_digit(*next))
        return 0;
    for (const char *delimiter = ";\t|,"; *delimiter; delimiter++)
        if (strchr(line, *delimiter))
            return *delimiter;
    return *line == '"' ? ' ' : 0;
}

static ll_status split(reader *r, char *line, ll_names *cells, ll_error *error)
{
    char delimiter = delimiter_of(line);
    if (delimiter)
        LL_TRY(ll_csv_row_split(&r->row, &r->lines, line, delimiter, error));
    char **first = delimiter ? r->row.cells : r->words;
    size_t count = delimiter ? r->row.count : ll_split_words(line, r->words, MOST_WORDS);
    while (count > 0 && !*first[count - 1])
        count--;
    *cells = (ll_names){(const char *const *)first, count, sizeof(char *)};
    return LL_OK;
}

static void forget_rows(reader *r)
{
    ll_name_table_free(&r->draft->ids);
    r->draft->list.count = 0;
    r->unsure_rows = 0;
    r->stray_line = 0;
}

static bool take_header(reader *r, ll_names cells)
{
    static const char *const ends[][2] = {
        {"source", "target"},       {"from", "to"},    {"src", "dst"}, {"source", "destination"},
        {"fromnodeid", "tonodeid"}, {"node1", "node2"}};
    for (size_t i = 0; i < LL_COUNT(ends); i++) {
        size_t from = ll_column_among(cells, ends[i][0]);
        size_t to = ll_column_among(cells, ends[i][1]);
        if (from != LL_NO_COLUMN && to != LL_NO_COLUMN) {
            r->from = from;
            r->to = to;
            r->has_header = true;
            return true;
        }
    }
    return false;
}

static const char *cell(ll_names cells, size_t column)
{
    return column < cells.count ? ll_name_at(cells, column) : "";
}

/* The id without its leading zeros, or 7 for the 7.0 that numpy and pandas write. NULL if it is no number. */
static const char *as_number(const char *id, ll_shown *spare)
{
    uint64_t number = 0;
    if (ll_parse_whole(id, &number)) {
        while (id[0] == '0' && id[1])
            id++;
        return id;
    }
    if (!strchr(id, '.') || ll_decimal_read("", id, (ll_fixed_point){0, UINT64_MAX},
                                            &(ll_notation){.decimal_mark = '.'}, &number, NULL) != LL_OK)
        return NULL;
    snprintf(spare->text, sizeof spare->text, "%" PRIu64, number);
    return spare->text;
}

static ll_status add_edge(reader *r, const char *from, const char *to, ll_error *error)
{
    ll_arc arc = {0};
    LL_TRY(ll_name_table_add(&r->draft->ids, from, &arc.from, error));
    LL_TRY(ll_name_table_add(&r->draft->ids, to, &arc.to, error));
    return ll_draft_add_arc(r->draft, arc.from, arc.to, error);
}

static ll_status take_names(reader *r, ll_names cells, ll_error *error)
{
    const char *from = cell(cells, r->from);
    const char *to = cell(cells, r->to);
    r->unsure_rows += r->unsure_rows <= MOST_TITLE_ROWS;
    if (*from && *to && (r->has_header || cells.count <= MOST_NAMED_CELLS))
        return add_edge(r, from, to, error);
    if (!r->stray_line)
        r->stray_line = r->lines.number;
    return LL_OK;
}

static ll_status refuse_id(const char *id, ll_error *error)
{
    if (!*id)
        return LL_REFUSE(error, "the edge has only one end; complete the line, or remove it");
    return LL_REFUSE(error, "the node \"%s\" is not a whole number, as the others are",
                     ll_excerpt_of(id).text);
}

static ll_status take_row(reader *r, ll_names cells, ll_error *error)
{
    ll_shown spares[2];
    const char *from = as_number(cell(cells, r->from), &spares[0]);
    const char *to = as_number(cell(cells, r->to), &spares[1]);
    bool is_early = !r->numbered && r->unsure_rows <= MOST_TITLE_ROWS;
    if (!from && (is_early || r->has_header) && take_header(r, cells)) {
        if (is_early && !r->numbered)
            forget_rows(r);
        return LL_OK;
    }
    if (is_early && from && !(r->has_header && (r->unsure_rows || !to))) {
        forget_rows(r);
        r->numbered = true;
    }
    if (!r->numbered)
        return take_names(r, cells, error);
    return from && to ? add_edge(r, from, to, error) : refuse_id(cell(cells, from ? r->to : r->from), error);
}

static ll_status read_rows(reader *r, ll_error *error)
{
    while (!r->stray_line || r->unsure_rows <= MOST_TITLE_ROWS) {
        char *line = NULL;
        size_t length = 0;
        ll_names cells = {0};
        LL_TRY(ll_lines_next(&r->lines, &line, &length, error));
        if (!line)
            break;
        line += strspn(line, " ");
        if (*line == '%' || ll_is_comment(line))
            continue;
        LL_TRY(split(r, line, &cells, error));
        if (cells.count)
            LL_TRY(ll_at_line(take_row(r, cells, error), r->lines.input, r->lines.number, error));
    }
    if (!r->stray_line)
        return LL_OK;
    ll_error_set(error, "this is not an edge, FROM TO; a workload is a model, or a graph as an edge list, "
                        "Matrix Market or GraphML");
    return ll_at_line(LL_BAD_INPUT, r->lines.input, r->stray_line, error);
}

ll_status ll_read_edge_list(ll_input *input, ll_graph_draft *draft, ll_error *error)
{
    reader r = {.lines = {input, 0}, .draft = draft, .to = 1};
    ll_status status = read_rows(&r, error);
    ll_csv_row_free(&r.row);
    return status;
}
