/* Merging copies rows as they are, so a new column, or a new table of a run, needs no change here. */
#include "sim/store/merge.h"

#include "base/text.h"
#include "sim/store/database.h"

/* The tables whose rows belong to one run, and refer to nothing else. Their names are safe to put in SQL. */
static const char run_tables[] =
    "SELECT 0, t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.cid = 0 "
    "AND c.name = 'run_id' AND t.name NOT IN ('run', 'input') AND t.name NOT GLOB '*[^a-z_]*'";

typedef struct merging {
    ll_store *into, *from;
    ll_merged counts;
    int64_t old_id, new_id; /* of the run at hand; 0 for none */
} merging;

typedef ll_status row_fn(merging *m, sqlite3_stmt *row, ll_error *error);

/* Visits the rows of a SELECT from the other store, in which ?1 is `id`. */
static ll_status each_row(merging *m, const char *sql, int64_t id, row_fn *visit, ll_error *error)
{
    sqlite3_stmt *row = NULL;
    ll_status status = ll_db_prepare(m->from, sql, &row, error);
    int code = SQLITE_DONE;
    if (status == LL_OK)
        sqlite3_bind_int64(row, 1, id);
    while (status == LL_OK && (code = sqlite3_step(row)) == SQLITE_ROW)
        status = visit(m, row, error);
    if (status == LL_OK)
        status = ll_db_check(m->from, code, error);
    sqlite3_finalize(row);
    return status;
}

/* The row's columns are the statement's parameters. `id` takes the place of the first, and is NULL for 0. */
static int step_with(sqlite3_stmt *statement, sqlite3_stmt *row, int64_t id)
{
    sqlite3_reset(statement);
    int code = id ? sqlite3_bind_int64(statement, 1, id) : sqlite3_bind_null(statement, 1);
    for (int i = 1; code == SQLITE_OK && i < sqlite3_bind_parameter_count(statement); i++)
        code = sqlite3_bind_value(statement, i + 1, sqlite3_column_value(row, i));
    return code == SQLITE_OK ? sqlite3_step(statement) : code;
}

/* Runs a statement with that row, and gives the first value that it returns, or 0. */
static ll_status apply(merging *m, const char *sql, sqlite3_stmt *row, int64_t id, int64_t *value,
                       ll_error *error)
{
    sqlite3_stmt *statement = NULL;
    LL_TRY(ll_db_prepare(m->into, sql, &statement, error));
    int code = step_with(statement, row, id);
    *value = code == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    ll_status status = ll_db_check(m->into, code, error);
    sqlite3_finalize(statement);
    return status;
}

/* Copies the rows whose first column is `old_id`. With a `new_id` of 0, the store numbers the row. */
static ll_status copy(merging *m, const char *table, const char *key, int64_t old_id, int64_t new_id,
                      ll_error *error)
{
    char sql[1024] = "";
    sqlite3_stmt *row = NULL;
    sqlite3_stmt *insert = NULL;
    ll_append(sql, sizeof sql, "SELECT * FROM %s WHERE %s = %lld", table, key, (long long)old_id);
    LL_TRY(ll_db_prepare(m->from, sql, &row, error));
    sql[0] = '\0';
    ll_append(sql, sizeof sql, "INSERT OR IGNORE INTO %s VALUES (?", table);
    for (int i = 1; i < sqlite3_column_count(row); i++)
        ll_append(sql, sizeof sql, ", ?");
    ll_append(sql, sizeof sql, ")");
    ll_status status = ll_db_prepare(m->into, sql, &insert, error);
    int code = SQLITE_DONE;
    while (status == LL_OK && (code = sqlite3_step(row)) == SQLITE_ROW)
        status = ll_db_check(m->into, step_with(insert, row, new_id), error);
    if (status == LL_OK)
        status = ll_db_check(m->from, code, error);
    sqlite3_finalize(insert);
    sqlite3_finalize(row);
    return status;
}

static ll_status merge_input(merging *m, sqlite3_stmt *row, ll_error *error)
{
    int64_t unused = 0;
    LL_TRY(apply(m,
                 "INSERT INTO content (hash, bytes) SELECT ?2, ?3 "
                 "WHERE NOT EXISTS (SELECT 1 FROM content WHERE hash = ?2 AND bytes = ?3)",
                 row, 0, &unused, error));
    return apply(m, "INSERT INTO input SELECT ?1, ?4, content_id FROM content WHERE hash = ?2 AND bytes = ?3",
                 row, m->new_id, &unused, error);
}

/* A comparison is known by its run, its time, its subject and its source. */
static ll_status merge_comparison(merging *m, sqlite3_stmt *row, ll_error *error)
{
    int64_t id = 0;
    LL_TRY(apply(m,
                 "INSERT INTO comparison (run_id, created, subject, source) SELECT ?1, ?2, ?3, ?4 EXCEPT "
                 "SELECT run_id, created, subject, source FROM comparison",
                 row, m->new_id, &id, error));
    if (sqlite3_changes(m->into->db) == 0)
        return LL_OK;
    return copy(m, "compared", "comparison_id", sqlite3_column_int64(row, 0),
                sqlite3_last_insert_rowid(m->into->db), error);
}

static ll_status merge_comparisons(merging *m, ll_error *error)
{
    return each_row(m,
                    "SELECT comparison_id, created, subject, source FROM comparison "
                    "WHERE run_id IS nullif(?1, 0) ORDER BY comparison_id",
                    m->old_id, merge_comparison, error);
}

/* A table that a user added to the other store alone is left there. */
static ll_status merge_table(merging *m, sqlite3_stmt *row, ll_error *error)
{
    int64_t is_shared = 0;
    LL_TRY(apply(m, "SELECT 1 FROM sqlite_master WHERE name = ?2", row, 0, &is_shared, error));
    const char *table = (const char *)sqlite3_column_text(row, 1);
    return is_shared ? copy(m, table, "run_id", m->old_id, m->new_id, error) : LL_OK;
}

/* A run that was merged while it was unfinished gets its measurement now. */
static ll_status merge_run(merging *m, sqlite3_stmt *row, ll_error *error)
{
    int64_t has_grown = 0;
    m->old_id = sqlite3_column_int64(row, 0);
    LL_TRY(apply(m, "SELECT run_id FROM run WHERE uid = ?2", row, 0, &m->new_id, error));
    LL_TRY(apply(m, "SELECT ?3 AND NOT EXISTS (SELECT 1 FROM measurement WHERE run_id = ?1)", row, m->new_id,
                 &has_grown, error));
    bool is_new = m->new_id == 0;
    ++*(is_new ? &m->counts.added : &m->counts.known);
    if (is_new) {
        LL_TRY(copy(m, "run", "run_id", m->old_id, 0, error));
        m->new_id = sqlite3_last_insert_rowid(m->into->db);
        LL_TRY(each_row(
            m, "SELECT 0, hash, bytes, name FROM input JOIN content USING (content_id) WHERE run_id = ?1",
            m->old_id, merge_input, error));
    }
    if (is_new || has_grown)
        LL_TRY(each_row(m, run_tables, 0, merge_table, error));
    return merge_comparisons(m, error);
}

static ll_status merge_infeasible(merging *m, sqlite3_stmt *row, ll_error *error)
{
    int64_t unused = 0;
    LL_TRY(apply(m, "INSERT OR IGNORE INTO infeasible VALUES (?2, ?3, ?4)", row, 0, &unused, error));
    m->counts.infeasible += (uint64_t)sqlite3_changes(m->into->db);
    return LL_OK;
}

static ll_status merge(ll_store *store, void *argument, ll_error *error)
{
    merging *m = argument;
    (void)store;
    LL_TRY(merge_comparisons(m, error));
    LL_TRY(each_row(m,
                    "SELECT run_id, uid, run_id IN (SELECT run_id FROM measurement) FROM run ORDER BY run_id",
                    0, merge_run, error));
    return each_row(m, "SELECT 0, uid, options, reason FROM infeasible", 0, merge_infeasible, error);
}

ll_status ll_store_merge(ll_store *store, ll_store *other, ll_merged *merged, ll_error *error)
{
    merging m = {.into = store, .from = other, .counts = *merged};
    LL_TRY(ll_db_execute(other, "BEGIN", error));
    ll_status status = ll_db_transaction(store, merge, &m, error);
    ll_db_execute(other, "ROLLBACK", NULL);
    if (status == LL_OK)
        *merged = m.counts;
    return status;
}
