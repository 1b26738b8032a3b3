/* Edge lists: a line for each directed edge, with its two ends and perhaps more that is ignored.
 *
 * Ids are whole numbers or names, and the first rows decide which: a few rows of words above rows of numbers
 * are a title or a header. Where most are numbers, a word is a mistake and is refused. */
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
    bool has_header;
    bool numbered, named; /* until one is set, the rows so far may be a title */
    uint32_t title_rows;
    uint64_t stray_line; /* the first that is no edge */
    uint64_t first_word_line;
    ll_excerpt first_word;
    int64_t numbers_over_words; /* among the ends of named edges */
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

static void forget_title(reader *r)
{
    ll_name_table_free(&r->draft->ids);
    r->draft->list.count = 0;
    r->stray_line = r->first_word_line = 0;
    r->numbers_over_words = 0;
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
    if (!strpbrk(id, ".+") || ll_decimal_read("", id, (ll_fixed_point){0, UINT64_MAX},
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

static ll_status refuse_id(const char *id, ll_error *error)
{
    if (!*id)
        return LL_REFUSE(error, "the edge has only one end; complete the line, or remove it");
    return LL_REFUSE(error, "the node \"%s\" is not a whole number, as the others are",
                     ll_excerpt_of(id).text);
}

/* `numbers` has each end that is one. */
static ll_status take_names(reader *r, ll_names cells, const char *const numbers[2], ll_error *error)
{
    const char *from = cell(cells, r->from);
    const char *to = cell(cells, r->to);
    bool is_edge = *from && *to && (r->has_header || cells.count <= MOST_NAMED_CELLS);
    r->named |= r->has_header || (is_edge && numbers[1]) || ++r->title_rows > MOST_TITLE_ROWS;
    if (!is_edge) {
        r->stray_line = r->stray_line ? r->stray_line : r->lines.number;
        return r->has_header ? refuse_id("", error) : LL_OK;
    }
    r->numbers_over_words += (numbers[0] ? 1 : -1) + (numbers[1] ? 1 : -1);
    if (!r->first_word_line) {
        r->first_word_line = r->lines.number;
        r->first_word = ll_excerpt_of(numbers[0] ? to : from);
    }
    return add_edge(r, from, to, error);
}

static ll_status take_row(reader *r, ll_names cells, ll_error *error)
{
    ll_shown spares[2];
    const char *const numbers[] = {as_number(cell(cells, r->from), &spares[0]),
                                   as_number(cell(cells, r->to), &spares[1])};
    bool is_decided = r->numbered || r->named;
    if (!numbers[0] && (!is_decided || r->has_header) && take_header(r, cells)) {
        if (!is_decided)
            forget_title(r);
        return LL_OK;
    }
    bool lacks_start = !*cell(cells, r->from) && numbers[1];
    if (!is_decided && (lacks_start || (numbers[0] && (numbers[1] || !r->has_header)))) {
        forget_title(r);
        r->numbered = true;
    }
    if (!r->numbered)
        return take_names(r, cells, numbers, error);
    if (numbers[0] && numbers[1])
        return add_edge(r, numbers[0], numbers[1], error);
    return refuse_id(cell(cells, numbers[0] ? r->to : r->from), error);
}

/* A spreadsheet's #N/A or #DIV/0! in the first cell is no comment. */
static bool is_comment(const char *line)
{
    const char *end = *line == '#' ? line + 1 + strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") : line;
    bool is_failed_cell = end > line + 1 && *end && strchr(",;\t", *end) && ll_is_digit(end[1]);
    return *line == '%' || (ll_is_comment(line) && !is_failed_cell);
}

static ll_status check_names(const reader *r, ll_error *error)
{
    if (r->stray_line) {
        ll_error_set(error,
                     "this is not an edge, FROM TO; a workload is a model, or a graph as an edge list, "
                     "Matrix Market or GraphML");
        return ll_at_line(LL_BAD_INPUT, r->lines.input, r->stray_line, error);
    }
    if (r->numbers_over_words > 0)
        return ll_at_line(refuse_id(r->first_word.text, error), r->lines.input, r->first_word_line, error);
    return LL_OK;
}

static ll_status read_rows(reader *r, ll_error *error)
{
    while (!r->stray_line || !r->named) {
        char *line = NULL;
        size_t length = 0;
        ll_names cells = {0};
        LL_TRY(ll_lines_next(&r->lines, &line, &length, error));
        if (!line)
            break;
        line += strspn(line, " ");
        if (is_comment(line))
            continue;
        LL_TRY(split(r, line, &cells, error));
        if (cells.count)
            LL_TRY(ll_at_line(take_row(r, cells, error), r->lines.input, r->lines.number, error));
    }
    return check_names(r, error);
}

ll_status ll_read_edge_list(ll_input *input, ll_graph_draft *draft, ll_error *error)
{
    reader r = {.lines = {input, 0}, .draft = draft, .to = 1};
    ll_status status = read_rows(&r, error);
    ll_csv_row_free(&r.row);
    return status;
}
