/* Saving the nodes and dispatches of work without requests. */
#include "ops/values.h"
#include "sim/store/database.h"
#include "sim/store/rows.h"

typedef struct row {
    const ll_saved_dispatches *saved;
    uint64_t run_id, seq;
    ll_named_memory node;
    ll_dispatch_record dispatch;
} row;

static const ll_field node_fields[] = {
    LL_FIELD(row, run_id),
    LL_FIELD_AS("name", row, node.name),
    LL_FIELD_AS("family", row, node.family),
    LL_END_OF_FIELDS,
};

static const ll_field key_fields[] = {LL_FIELD(row, run_id), LL_FIELD(row, seq), LL_END_OF_FIELDS};

static const ll_field dispatch_fields[] = {
    LL_FIELD(ll_dispatch_record, queue_len),
    LL_FIELD(ll_dispatch_record, topology),
    LL_FIELD(ll_dispatch_record, rule),
    LL_FIELD(ll_dispatch_record, start_ns),
    LL_FIELD(ll_dispatch_record, predicted_ns),
    LL_FIELD(ll_dispatch_record, measured_ns),
    LL_END_OF_FIELDS,
};

static void fill_node(void *argument, size_t index)
{
    row *r = argument;
    r->node = r->saved->nodes[index];
}

static void fill_dispatch(void *argument, size_t index)
{
    row *r = argument;
    r->seq = index;
    r->dispatch = r->saved->describe(r->saved->source, index);
}

ll_status ll_db_save_dispatches(ll_store *store, const ll_side_key *key, const ll_saved_dispatches *saved,
                                ll_error *error)
{
    row r = {.saved = saved, .run_id = key->run_id};
    const ll_columns traversal[] = {
        {ll_side_key_fields, key}, {saved->traversal_fields, saved->traversal}, {0}};
    const ll_columns node[] = {{node_fields, &r}, {ll_node_memory_fields, &r.node.memory}, {0}};
    const ll_columns dispatch[] = {
        {key_fields, &r}, {dispatch_fields, &r.dispatch}, {ll_workload_hints_fields, &r.dispatch.hints}, {0}};
    LL_TRY(ll_db_insert(store, "traversal", traversal, saved->traversal_fields ? 1 : 0, NULL, NULL, error));
    LL_TRY(ll_db_insert(store, "node", node, saved->node_count, fill_node, &r, error));
    return ll_db_insert(store, "dispatch", dispatch, saved->count, fill_dispatch, &r, error);
}
