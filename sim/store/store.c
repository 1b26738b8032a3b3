/* Opening and closing a store. */
#include "sim/store/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sim/store/database.h"

ll_status ll_store_open_as(const ll_schema *schema, const char *path, ll_store_access access,
                           ll_store **store, ll_error *error)
{
    *store = calloc(1, sizeof **store);
    if (!*store)
        return LL_NO_MEMORY(error);
    (*store)->schema = schema;
    if (!*path || !ll_copy((*store)->path.text, sizeof(*store)->path.text, path))
        return LL_REFUSE(error, "the store's path is %s", *path ? "too long" : "empty; --db names it");
    LL_TRY(ll_db_connect(*store, access, error));
    return access == LL_STORE_WRITE ? ll_db_migrate(*store, error) : ll_db_snapshot(*store, error);
}

ll_status ll_store_open(const char *path, ll_store_access access, ll_store **store, ll_error *error)
{
    return ll_store_open_as(&ll_store_schema, path, access, store, error);
}

void ll_store_close(ll_store *store)
{
    if (store)
        sqlite3_close(store->db);
    free(store);
}

ll_status ll_store_check(const char *path, ll_error *error)
{
    ll_store *store = NULL;
    ll_status status = ll_store_open(path, LL_STORE_WRITE, &store, error);
    ll_store_close(store);
    return status;
}

void ll_store_settle(ll_store *store)
{
    sqlite3_busy_timeout(store->db, 0);
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_handler(store->db, ll_db_wait_for_lock, NULL);
}

bool ll_store_keeps_nothing(const char *path)
{
    return strcmp(path, ":memory:") == 0;
}

ll_status ll_unsaved_status(const ll_unsaved *unsaved, ll_error *error)
{
    if (unsaved->status == LL_OK)
        return LL_OK;
    return LL_FAIL(error, unsaved->status, "the result is complete, but is not stored: %.960s",
                   unsaved->cause.message);
}
