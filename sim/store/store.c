/* Opening a store, and bringing it to this version. */
#include "sim/store/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sim/store/database.h"
#include "sim/store/schema.h"

enum {
    PATIENCE_MS = 30000, /* for another process's transaction */
    RETRY_MS = 20
};

/* An empty file is version 0. */
static ll_status read_version(ll_store *store, int *version, ll_error *error)
{
    sqlite3_stmt *query = NULL;
    LL_TRY(ll_db_prepare(store,
                         "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                         "FROM pragma_application_id, pragma_user_version",
                         &query, error));
    ll_status status = ll_db_check(store, sqlite3_step(query), error);
    int application = sqlite3_column_int(query, 0);
    *version = sqlite3_column_int(query, 1);
    bool empty = application == 0 && *version == 0 && sqlite3_column_int(query, 2) == 0;
    sqlite3_finalize(query);
    LL_TRY(status);
    if (!empty && (application != LL_STORE_APPLICATION_ID || *version < 1))
        return ll_db_check(store, SQLITE_NOTADB, error);
    if (*version > LL_STORE_VERSION)
        return LL_REFUSE(error,
                         "the store %.800s has version %d, and this loadline knows up to %d; use a newer one",
                         store->path.text, *version, LL_STORE_VERSION);
    return LL_OK;
}

/* Reads the version again, since another process may have migrated the store first. */
static ll_status migrate(ll_store *store, void *unused, ll_error *error)
{
    (void)unused;
    int version = 0;
    LL_TRY(read_version(store, &version, error));
    for (; version < LL_STORE_VERSION; version++)
        for (const char *const *sql = ll_store_migrations[version]; *sql; sql++)
            LL_TRY(ll_db_execute(store, *sql, error));
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             LL_STORE_APPLICATION_ID, LL_STORE_VERSION);
    return ll_db_execute(store, stamp, error);
}

/* SQLite does not wait for this lock by itself. */
static ll_status use_write_ahead_log(ll_store *store, ll_error *error)
{
    for (int waited_ms = 0;; waited_ms += sqlite3_sleep(RETRY_MS)) {
        int code = sqlite3_exec(store->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (code != SQLITE_BUSY || waited_ms >= PATIENCE_MS)
            return ll_db_check(store, code, error);
    }
}

static bool is_writable(const char *path)
{
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* Every byte is escaped, so that no name is taken for anything but a path. A reader that may not write could
 * neither make nor remove the log's files, so it reads a store without a log as it stands. */
static void make_uri(const char *path, bool writable, char *uri, size_t size)
{
    ll_path log = {""};
    ll_append(log.text, sizeof log.text, "%s-wal", path);
    ll_copy(uri, size, "file:");
    for (const char *c = path; *c; c++)
        ll_append(uri, size, "%%%02x", (unsigned char)*c);
    if (!writable)
        ll_append(uri, size, "?mode=ro&immutable=%d", !ll_path_exists(log.text));
}

static ll_status connect(ll_store *store, ll_store_access access, ll_error *error)
{
    const char *path = store->path.text;
    bool exists = ll_path_exists(path);
    bool writable = !exists || (is_writable(path) && is_writable(ll_path_folder(path).text));
    if (access == LL_STORE_READ && !exists)
        return LL_REFUSE(error, "there is no store at %.800s; sim and run make one, and --db names it", path);
    if (access == LL_STORE_WRITE && !writable)
        return LL_FAIL(error, LL_ENVIRONMENT, "the store %.800s or its folder is read-only", path);
    char uri[3 * sizeof store->path.text + 32];
    make_uri(path, writable, uri, sizeof uri);
    int flags = SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | (access == LL_STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    LL_TRY(ll_db_check(store, sqlite3_open_v2(uri, &store->db, flags, NULL), error));
    return ll_db_check(store, sqlite3_busy_timeout(store->db, PATIENCE_MS), error);
}

ll_status ll_store_open(const char *path, ll_store_access access, ll_store **store, ll_error *error)
{
    *store = calloc(1, sizeof **store);
    if (!*store)
        return LL_NO_MEMORY(error);
    if (!ll_copy((*store)->path.text, sizeof(*store)->path.text, path))
        return LL_REFUSE(error, "the store's path is too long");
    int version = 0;
    LL_TRY(connect(*store, access, error));
    LL_TRY(read_version(*store, &version, error));
    if (version == 0 && access == LL_STORE_READ)
        return LL_REFUSE(error, "the store %.800s is empty", path);
    if (version == 0)
        LL_TRY(use_write_ahead_log(*store, error));
    return version < LL_STORE_VERSION ? ll_db_transaction(*store, migrate, NULL, error) : LL_OK;
}

void ll_store_close(ll_store *store)
{
    if (store)
        sqlite3_close(store->db);
    free(store);
}

bool ll_store_keeps_nothing(const char *path)
{
    return strcmp(path, ":memory:") == 0;
}
