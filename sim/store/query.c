/* Reading the store. */
#include "sim/store/query.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/store/database.h"

static const struct {
    const char *name, *order;
} views[] = {
    {"runs", "run_id"},
    {"summaries", "run_id, side"},
    {"node_memory", "run_id, node"},
    {"requests", "run_id, seq"},
    {"dispatches", "run_id, seq"},
    {"timeline", "run_id, side, start_ns"},
    {"dense_passes", "run_id, side, pass"},
    {"points", "run_id, point"},
    {"comparisons", "comparison_id, seq"},
};

ll_names ll_view_names(void)
{
    return LL_NAMES(views);
}

ll_status ll_query_select(ll_store *store, const char *sql, uint64_t run_id, ll_query *query, ll_error *error)
{
    *query = (ll_query){.store = store};
    LL_TRY(ll_db_prepare(store, sql, &query->statement, error));
    if (sqlite3_bind_parameter_count(query->statement) > 0)
        sqlite3_bind_int64(query->statement, 1, (sqlite3_int64)run_id);
    query->column_count = sqlite3_column_count(query->statement);
    return ll_query_next(query, error);
}

ll_status ll_store_require_run(ll_store *store, uint64_t run_id, ll_error *error)
{
    ll_query query;
    ll_status status = ll_query_select(store, "SELECT 1 FROM run WHERE run_id = ?1", run_id, &query, error);
    if (status == LL_OK && !query.has_row)
        status = LL_REFUSE(error, "the store %.800s has no run %" PRIu64 "; loadline runs lists them",
                           store->path.text, run_id);
    ll_query_close(&query);
    return status;
}

ll_status ll_query_open(ll_store *store, size_t view, uint64_t run_id, ll_query *query, ll_error *error)
{
    char sql[128];
    snprintf(sql, sizeof sql, "SELECT * FROM %s %s ORDER BY %s", views[view].name,
             run_id ? "WHERE run_id = ?1" : "", views[view].order);
    *query = (ll_query){0};
    if (run_id)
        LL_TRY(ll_store_require_run(store, run_id, error));
    return ll_query_select(store, sql, run_id, query, error);
}

ll_status ll_query_next(ll_query *query, ll_error *error)
{
    int code = sqlite3_step(query->statement);
    query->has_row = code == SQLITE_ROW;
    return ll_db_check(query->store, code, error);
}

void ll_query_close(ll_query *query)
{
    sqlite3_finalize(query->statement);
    *query = (ll_query){0};
}

const char *ll_query_column(const ll_query *query, int column)
{
    const char *name = sqlite3_column_name(query->statement, column);
    return name ? name : "";
}

ll_value ll_query_value(const ll_query *query, int column)
{
    switch (sqlite3_column_type(query->statement, column)) {
    case SQLITE_INTEGER:
        return ll_whole((uint64_t)sqlite3_column_int64(query->statement, column));
    case SQLITE_FLOAT:
        return ll_real(sqlite3_column_double(query->statement, column));
    default:
        return ll_text((const char *)sqlite3_column_text(query->statement, column));
    }
}

ll_value ll_query_get(const ll_query *query, const char *column)
{
    for (int i = 0; i < query->column_count; i++)
        if (strcmp(ll_query_column(query, i), column) == 0)
            return ll_query_value(query, i);
    return ll_text(NULL);
}

double ll_query_number(const ll_query *query, const char *column)
{
    ll_value value = ll_query_get(query, column);
    return value.kind == LL_VALUE_REAL    ? value.real
           : value.kind == LL_VALUE_WHOLE ? (double)value.whole
                                          : NAN;
}

static ll_status copy_blob(sqlite3_stmt *statement, char **bytes, size_t *size, ll_error *error)
{
    const void *blob = sqlite3_column_blob(statement, 0);
    *size = (size_t)sqlite3_column_bytes(statement, 0);
    *bytes = calloc(*size + 1, 1);
    if (!*bytes)
        return LL_NO_MEMORY(error);
    if (blob)
        memcpy(*bytes, blob, *size);
    return LL_OK;
}

ll_status ll_store_read_input(ll_store *store, uint64_t run_id, const char *name, char **bytes, size_t *size,
                              ll_error *error)
{
    sqlite3_stmt *statement = NULL;
    *bytes = NULL;
    LL_TRY(ll_db_prepare(
        store, "SELECT bytes FROM input JOIN content USING (content_id) WHERE run_id = ? AND name = ?",
        &statement, error));
    sqlite3_bind_int64(statement, 1, (sqlite3_int64)run_id);
    sqlite3_bind_text(statement, 2, name, -1, SQLITE_STATIC);
    int code = sqlite3_step(statement);
    ll_status status =
        code == SQLITE_ROW ? copy_blob(statement, bytes, size, error) : ll_db_check(store, code, error);
    sqlite3_finalize(statement);
    return status;
}
