/* What the store's own files share: statements, transactions, and inserting records. */
#ifndef LL_SIM_STORE_DATABASE_H
#define LL_SIM_STORE_DATABASE_H

#include <sqlite3.h>

#include "base/path.h"
#include "base/record.h"
#include "sim/store/store.h"

struct ll_store {
    sqlite3 *db;
    ll_path path;
};

/* LL_OK for SQLITE_OK, SQLITE_ROW and SQLITE_DONE. */
ll_status ll_db_check(ll_store *store, int code, ll_error *error);
ll_status ll_db_execute(ll_store *store, const char *sql, ll_error *error);
/* The caller finalizes the statement. */
ll_status ll_db_prepare(ll_store *store, const char *sql, sqlite3_stmt **statement, ll_error *error);

/* Commits what `work` does if it succeeds, and otherwise leaves no trace of it. */
ll_status ll_db_transaction(ll_store *store, ll_status (*work)(ll_store *, void *, ll_error *),
                            void *argument, ll_error *error);

/* Some of a row's columns: a record's fields, a nested one's as NAME_FIELD. A list ends with no fields. */
typedef struct ll_columns {
    const ll_field *fields;
    const void *record;
} ll_columns;

/* Inserts `count` rows. Before each, `fill`, unless it is NULL, updates the records for that index. */
ll_status ll_db_insert(ll_store *store, const char *table, const ll_columns *columns, size_t count,
                       void (*fill)(void *, size_t), void *argument, ll_error *error);

#endif
