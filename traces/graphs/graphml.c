/* GraphML, through Expat. igraph's reader would load libxml2 and ICU at every start of the program. */
#include "traces/graphs/draft.h"

#include <expat.h>
#include <limits.h>

#include "base/array.h"
#include "base/lines.h"
#include "base/size.h"
#include "base/text.h"

enum {
    MOST_NESTED_GRAPHS = 64,
    DECLARATION_BYTES = 128
};

#define DECLARED 0

typedef struct reader {
    XML_Parser parser;
    ll_graph_draft *draft;
    uint64_t *first_lines; /* for each node, where an edge first named it, or DECLARED */
    size_t line_capacity;
    bool directed[MOST_NESTED_GRAPHS]; /* the default of each graph that is open */
    size_t open_graphs;
    uint64_t ignored_depth; /* inside <data>, anything may be called a node */
    bool has_graph;
    ll_status status;
    ll_error *error;
} reader;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return NULL;
}

static const char *without_prefix(const char *element)
{
    const char *colon = strchr(element, ':');
    return colon ? colon + 1 : element;
}

static ll_status find_node(reader *r, const char **attributes, const char *name, uint32_t *node)
{
    const char *id = attribute(attributes, name);
    if (!id)
        return LL_REFUSE(r->error, "the element has no %s", name);
    uint32_t known = r->draft->ids.count;
    LL_TRY(ll_name_table_add(&r->draft->ids, id, node, r->error));
    if (*node < known)
        return LL_OK;
    if (!LL_RESERVE(r->first_lines, r->line_capacity, (size_t)known + 1))
        return LL_NO_MEMORY(r->error);
    r->first_lines[*node] = XML_GetCurrentLineNumber(r->parser);
    return LL_OK;
}

static ll_status take_graph(reader *r, const char **attributes)
{
    if (r->open_graphs == 0 && r->has_graph)
        return LL_REFUSE(r->error, "a second graph starts here; give each a file of its own");
    if (r->open_graphs == MOST_NESTED_GRAPHS)
        return LL_REFUSE(r->error, "graphs are nested more than %d deep", MOST_NESTED_GRAPHS);
    const char *kind = attribute(attributes, "edgedefault");
    if (!kind || (!ll_same_name(kind, "directed") && !ll_same_name(kind, "undirected")))
        return LL_REFUSE(r->error, "the graph needs edgedefault=\"directed\" or \"undirected\"");
    r->directed[r->open_graphs++] = ll_same_name(kind, "directed");
    r->has_graph = true;
    return LL_OK;
}

static ll_status take_node(reader *r, const char **attributes)
{
    uint32_t node = 0;
    LL_TRY(find_node(r, attributes, "id", &node));
    r->first_lines[node] = DECLARED;
    return LL_OK;
}

static ll_status take_edge(reader *r, const char **attributes)
{
    if (r->open_graphs == 0)
        return LL_REFUSE(r->error, "the edge is in no graph");
    const char *own = attribute(attributes, "directed");
    bool directed =
        own ? ll_same_name(own, "true") || strcmp(own, "1") == 0 : r->directed[r->open_graphs - 1];
    ll_arc arc = {0};
    LL_TRY(find_node(r, attributes, "source", &arc.from));
    LL_TRY(find_node(r, attributes, "target", &arc.to));
    LL_TRY(ll_draft_add_arc(r->draft, arc.from, arc.to, r->error));
    return directed ? LL_OK : ll_draft_add_arc(r->draft, arc.to, arc.from, r->error);
}

static ll_status take_hyperedge(reader *r, const char **attributes)
{
    (void)attributes;
    return LL_REFUSE(r->error, "a hyperedge has no direction to follow; write it as edges");
}

static void on_start(void *argument, const char *element, const char **attributes)
{
    static const struct {
        const char *name;
        ll_status (*take)(reader *r, const char **attributes);
    } elements[] = {
        {"graph", take_graph}, {"node", take_node}, {"edge", take_edge}, {"hyperedge", take_hyperedge}};
    reader *r = argument;
    element = without_prefix(element);
    r->ignored_depth += r->ignored_depth || strcmp(element, "data") == 0;
    for (size_t i = 0; i < LL_COUNT(elements) && !r->ignored_depth && r->status == LL_OK; i++)
        if (strcmp(element, elements[i].name) == 0)
            r->status = elements[i].take(r, attributes);
    if (r->status != LL_OK)
        XML_StopParser(r->parser, XML_FALSE);
}

static void on_end(void *argument, const char *element)
{
    reader *r = argument;
    if (r->ignored_depth)
        r->ignored_depth--;
    else if (r->open_graphs && strcmp(without_prefix(element), "graph") == 0)
        r->open_graphs--;
}

static ll_status check_declared(const reader *r, const ll_input *input)
{
    for (uint32_t node = 0; node < r->draft->ids.count; node++)
        if (r->first_lines[node] != DECLARED) {
            ll_error_set(r->error, "the edge names \"%s\", which is no <node> of the file",
                         ll_excerpt_of(r->draft->ids.names[node]).text);
            return ll_at_line(LL_BAD_INPUT, input, r->first_lines[node], r->error);
        }
    return LL_OK;
}

static ll_status parse(reader *r, ll_input *input)
{
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    for (size_t size = 1; size > 0; ll_input_skip(input, size)) {
        char *bytes = NULL;
        LL_TRY(ll_input_peek(input, 1, &bytes, &size, r->error));
        size = ll_min(size, INT_MAX);
        if (XML_Parse(r->parser, bytes, (int)size, size == 0) == XML_STATUS_OK)
            continue;
        if (r->status == LL_OK)
            r->status = LL_REFUSE(r->error, "not valid XML: %s",
                                  size ? XML_ErrorString(XML_GetErrorCode(r->parser)) : "it is truncated");
        return ll_at_line(r->status, input, XML_GetCurrentLineNumber(r->parser), r->error);
    }
    return check_declared(r, input);
}

ll_status ll_read_graphml(ll_input *input, ll_graph_draft *draft, ll_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    char start[DECLARATION_BYTES];
    LL_TRY(ll_input_peek(input, sizeof start, &bytes, &size, error));
    ll_copy(start, sizeof start, bytes);
    /* The input has turned UTF-16 into UTF-8, whatever the declaration still says. */
    reader r = {.parser = XML_ParserCreate(strcasestr(start, "utf-16") ? "UTF-8" : NULL),
                .draft = draft,
                .error = error};
    ll_status status = r.parser ? parse(&r, input) : LL_NO_MEMORY(error);
    XML_ParserFree(r.parser);
    free(r.first_lines);
    return status;
}
