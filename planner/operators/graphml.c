/* expat parses. Keys, nodes and edges are gathered as JSON objects, and the edges then join their targets. */
#include "planner/operators/graphml.h"

#include <expat.h>
#include <string.h>

#include "base/array.h"
#include "base/column.h"
#include "planner/operators/document.h"

enum {
    MOST_VALUE_BYTES = 4096
};

typedef struct reader {
    XML_Parser parser;
    ll_status status;
    ll_error *error;
    unsigned long line;
    json_object *keys;          /* by id */
    json_object *nodes, *edges; /* arrays */
    json_object *node_of;       /* by id */
    json_object *open;          /* the key, node or edge that the parser is in */
    json_object *key;           /* of the value that is being gathered, if it means anything here */
    char value[MOST_VALUE_BYTES];
} reader;

bool ll_graphml_has_operators(const char *start)
{
    return strstr(start, "<graphml") &&
           (strstr(start, "attr.name=\"family\"") || strstr(start, "attr.name='family'")) &&
           (strstr(start, "attr.name=\"bytes") || strstr(start, "attr.name='bytes"));
}

static const char *text_of(json_object *object, const char *key)
{
    const char *text = json_object_get_string(ll_json_member(object, key));
    return text ? text : "";
}

/* Adds the member, or the element if `key` is NULL. Returns it, or NULL after a failure. */
static json_object *put(reader *r, json_object *parent, const char *key, json_object *value)
{
    if (parent && value &&
        (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) == 0)
        return value;
    json_object_put(value);
    r->status = LL_NO_MEMORY(r->error);
    return NULL;
}

/* "bytes.prefill" becomes a member of "bytes". */
static void set_value(reader *r, json_object *object, const char *name, const char *text)
{
    json_object *sizes = ll_json_member(object, "bytes");
    bool is_true = ll_same_name(text, "true") || strcmp(text, "1") == 0;
    bool is_flag = (strcmp(name, "keep") == 0 || strcmp(name, "in_place") == 0) &&
                   (is_true || ll_same_name(text, "false") || strcmp(text, "0") == 0);
    if (ll_starts_with(name, "bytes.")) {
        object = json_object_is_type(sizes, json_type_object)
                     ? sizes
                     : put(r, object, "bytes", json_object_new_object());
        name += strlen("bytes.");
    }
    put(r, object, name, is_flag ? json_object_new_boolean(is_true) : json_object_new_string(text));
}

/* Other attributes, such as an editor's colours, are passed over. */
static bool applies(json_object *key, const char *element)
{
    const char *name = text_of(key, "attr.name");
    const char *domain = text_of(key, "for");
    if (*domain && strcmp(domain, "all") != 0 && strcmp(domain, element) != 0)
        return false;
    if (strcmp(element, "edge") == 0)
        return strcmp(name, "role") == 0;
    return ll_starts_with(name, "bytes.") || ll_column_among(ll_operator_keys(), name) != LL_NO_COLUMN;
}

static void set_defaults(reader *r, const char *element)
{
    struct json_object_iter entry;
    json_object_object_foreachC(r->keys, entry)
    {
        if (applies(entry.val, element) && *text_of(entry.val, "default"))
            set_value(r, r->open, text_of(entry.val, "attr.name"), text_of(entry.val, "default"));
    }
}

static void begin_node(reader *r, const char *id)
{
    if (!*id || ll_json_member(r->node_of, id)) {
        r->status = LL_REFUSE(r->error, "the node's id \"%.80s\" is %s", id, *id ? "a duplicate" : "empty");
        return;
    }
    r->open = put(r, r->nodes, NULL, json_object_new_object());
    put(r, r->node_of, id, json_object_get(r->open));
    put(r, r->open, "name", json_object_new_string(id));
    set_defaults(r, "node");
}

static void begin_data(reader *r, const char *id)
{
    json_object *key = ll_json_member(r->keys, id);
    if (!key)
        r->status = LL_REFUSE(r->error, "no <key> has the id \"%.80s\"", id);
    r->key = r->open && applies(key, ll_json_member(r->open, "line") ? "edge" : "node") ? key : NULL;
}

static void begin(reader *r, const char *element, json_object *attributes)
{
    if (strcmp(element, "key") == 0) {
        r->open = put(r, r->keys, text_of(attributes, "id"), json_object_get(attributes));
    } else if (strcmp(element, "default") == 0) {
        r->key = r->open;
    } else if (strcmp(element, "data") == 0) {
        begin_data(r, text_of(attributes, "key"));
    } else if (strcmp(element, "node") == 0) {
        begin_node(r, text_of(attributes, "id"));
    } else if (strcmp(element, "edge") == 0) {
        r->open = put(r, r->edges, NULL, json_object_get(attributes));
        put(r, r->open, "line", json_object_new_uint64(r->line));
        set_defaults(r, "edge");
    } else if (strcmp(element, "hyperedge") == 0 || (strcmp(element, "graph") == 0 && r->open)) {
        r->status = LL_REFUSE(r->error, "hyperedges and nested graphs are not supported");
    }
    if (strcmp(text_of(attributes, "edgedefault"), "undirected") == 0 ||
        strcmp(text_of(attributes, "directed"), "false") == 0)
        r->status = LL_REFUSE(r->error, "an operator graph is directed, from a tensor to its reader");
}

static void on_start(void *state, const char *element, const char **pairs)
{
    reader *r = state;
    if (r->status != LL_OK)
        return;
    json_object *attributes = json_object_new_object();
    for (; *pairs; pairs += 2)
        put(r, attributes, pairs[0], json_object_new_string(pairs[1]));
    r->line = XML_GetCurrentLineNumber(r->parser);
    r->value[0] = '\0';
    begin(r, element, attributes);
    json_object_put(attributes);
}

static void on_text(void *state, const char *text, int length)
{
    reader *r = state;
    if (r->status == LL_OK && r->key && !ll_append(r->value, sizeof r->value, "%.*s", length, text))
        r->status = LL_REFUSE(r->error, "a value is longer than %d bytes", MOST_VALUE_BYTES - 1);
}

static const char *trimmed(char *text)
{
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r\n", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text + strspn(text, " \t\r\n");
}

static void on_end(void *state, const char *element)
{
    reader *r = state;
    const char *value = trimmed(r->value);
    if (r->status == LL_OK && r->key && *value)
        set_value(r, r->open, r->key == r->open ? "default" : text_of(r->key, "attr.name"), value);
    r->key = NULL;
    if (strcmp(element, "key") == 0 || strcmp(element, "node") == 0 || strcmp(element, "edge") == 0)
        r->open = NULL;
}

static ll_status join_edge(reader *r, json_object *edge)
{
    json_object *source = ll_json_member(r->node_of, text_of(edge, "source"));
    json_object *target = ll_json_member(r->node_of, text_of(edge, "target"));
    size_t role = LL_ROLE_READ;
    r->line = json_object_get_uint64(ll_json_member(edge, "line"));
    if (!source || !target)
        return LL_REFUSE(r->error, "no node has the id \"%.80s\"",
                         text_of(edge, source ? "target" : "source"));
    if (*text_of(edge, "role"))
        LL_TRY(ll_name_find(LL_NAME_LIST(ll_role_keys), "role", text_of(edge, "role"), &role, r->error));
    json_object *list = ll_json_member(target, ll_role_keys[role]);
    list = list ? list : put(r, target, ll_role_keys[role], json_object_new_array());
    put(r, list, NULL, json_object_get(ll_json_member(source, "name")));
    return r->status;
}

static ll_status parse(reader *r, const char *text, size_t length)
{
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    XML_SetCharacterDataHandler(r->parser, on_text);
    if (XML_Parse(r->parser, text, (int)length, XML_TRUE) != XML_STATUS_OK && r->status == LL_OK) {
        r->line = XML_GetCurrentLineNumber(r->parser);
        return LL_REFUSE(r->error, "not valid XML: %s", XML_ErrorString(XML_GetErrorCode(r->parser)));
    }
    LL_TRY(r->status);
    for (size_t i = 0; i < json_object_array_length(r->edges); i++)
        LL_TRY(join_edge(r, json_object_array_get_idx(r->edges, i)));
    return LL_OK;
}

ll_status ll_graphml_to_json(const char *text, size_t length, const char *name, json_object **document,
                             ll_error *error)
{
    *document = json_object_new_object();
    reader r = {.parser = XML_ParserCreate("UTF-8"),
                .error = error,
                .keys = json_object_new_object(),
                .edges = json_object_new_array(),
                .node_of = json_object_new_object()};
    r.nodes = put(&r, *document, "nodes", json_object_new_array());
    ll_status status =
        r.parser && r.keys && r.edges && r.node_of && r.nodes ? parse(&r, text, length) : LL_NO_MEMORY(error);
    XML_ParserFree(r.parser);
    json_object_put(r.keys);
    json_object_put(r.edges);
    json_object_put(r.node_of);
    return ll_error_within(status, error, "%s:%lu", name, r.line);
}
