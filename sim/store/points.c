/* Finding and saving points. */
#include "sim/store/points.h"

#include <inttypes.h>
#include <stdio.h>

#include "sim/store/database.h"

ll_point_key ll_point_key_of(uint64_t hash)
{
    ll_point_key key;
    snprintf(key.text, sizeof key.text, "point-%016" PRIx64, hash);
    return key;
}

static ll_status start(ll_store *store, const char *sql, const char *const *texts, ll_query *query,
                       ll_error *error)
{
    *query = (ll_query){.store = store};
    LL_TRY(ll_db_prepare(store, sql, &query->statement, error));
    for (int i = 0; texts[i]; i++)
        sqlite3_bind_text(query->statement, i + 1, texts[i], -1, SQLITE_STATIC);
    query->column_count = sqlite3_column_count(query->statement);
    return ll_query_next(query, error);
}

ll_status ll_query_point(ll_store *store, const ll_point_key *key, ll_query *query, ll_error *error)
{
    return start(store, "SELECT * FROM points WHERE point = ?", (const char *[]){key->text, NULL}, query,
                 error);
}

ll_status ll_store_has_point(ll_store *store, const ll_point_key *key, bool *has, ll_error *error)
{
    ll_query query;
    ll_status status =
        start(store, "SELECT 1 FROM run WHERE uid = ?1 UNION ALL SELECT 1 FROM infeasible WHERE uid = ?1",
              (const char *[]){key->text, NULL}, &query, error);
    *has = query.has_row;
    ll_query_close(&query);
    return status;
}

ll_status ll_store_save_infeasible(ll_store *store, const char *key, const char *options, const char *reason,
                                   ll_error *error)
{
    ll_query query;
    ll_status status =
        start(store, "INSERT OR IGNORE INTO infeasible (uid, options, reason) VALUES (?, ?, ?)",
              (const char *[]){key, options, reason, NULL}, &query, error);
    ll_query_close(&query);
    return status;
}
