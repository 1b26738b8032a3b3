/* Connecting to a store's file, in a way that its permissions, its disk and a dead process's log allow.
 * While a store is open, SQLite keeps a log (NAME-wal) and the log's index (NAME-shm) beside it. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "sim/store/database.h"

typedef struct way {
    const char *parameters;
    bool is_exclusive; /* it fails at once if another has the store open, and needs no index */
    bool folds_log;    /* into the file, if it is the last to close */
} way;

static const way sharing = {"", .folds_log = true};
static const way alone = {"", .is_exclusive = true};
static const way beside_a_writer = {.parameters = "mode=ro"};
static const way with_log_and_no_locks = {"mode=ro&vfs=unix-none", .is_exclusive = true};
static const way file_only = {.parameters = "mode=ro&immutable=1"};

typedef struct files {
    ll_path log;
    bool has_log;   /* an empty one is none */
    bool is_shared; /* both exist, so a process may have the store open */
    bool is_writable;
} files;

static bool may_write(const char *path)
{
    return !ll_path_exists(path) || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* The log lies beside the file that a link leads to. */
static files files_of(const char *path)
{
    files f = {0};
    ll_path real;
    ll_path index = {""};
    if (!realpath(path, real.text))
        ll_copy(real.text, sizeof real.text, path);
    ll_append(f.log.text, sizeof f.log.text, "%s-wal", real.text);
    ll_append(index.text, sizeof index.text, "%s-shm", real.text);
    f.has_log = ll_path_bytes(f.log.text) > 0;
    f.is_shared = ll_path_exists(f.log.text) && ll_path_exists(index.text);
    f.is_writable = may_write(real.text) && may_write(ll_path_folder(real.text).text) &&
                    may_write(f.log.text) && may_write(index.text);
    return f;
}

static void set_folding(ll_store *store, bool folds_log)
{
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !folds_log, NULL);
}

/* A sweep's workers each hold the lock for a few milliseconds, which SQLite's own steps would oversleep. */
int ll_db_wait_for_lock(void *unused, int tries)
{
    enum {
        NAP_US = 400,
        NAPS = 40,
        SLEEP_MS = 50
    };
    (void)unused;
    if (tries >= NAPS + LL_DB_PATIENCE_MS / SLEEP_MS)
        return false;
    usleep(tries < NAPS ? NAP_US : SLEEP_MS * 1000);
    return true;
}

/* Every byte of the path is escaped, so that no name is taken for anything but a path. */
static ll_status connect(ll_store *store, const way *how, ll_error *error)
{
    char uri[3 * sizeof store->path.text + 64] = "file:";
    for (const char *c = store->path.text; *c; c++)
        ll_append(uri, sizeof uri, "%%%02x", (unsigned char)*c);
    ll_append(uri, sizeof uri, "?%s", how->parameters);
    sqlite3_close(store->db);
    int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    LL_TRY(ll_db_check(store, sqlite3_open_v2(uri, &store->db, flags, NULL), error));
    set_folding(store, how->folds_log);
    if (how->is_exclusive)
        LL_TRY(ll_db_execute(store, "PRAGMA locking_mode = EXCLUSIVE", error));
    else
        sqlite3_busy_handler(store->db, ll_db_wait_for_lock, NULL);
    return ll_db_read_version(store, error);
}

/* Rows are only added, so with its own log a file still has its newest run. The file alone may be unreadable,
 * if a process died while it folded the log. */
static ll_status check_newest_run(ll_store *store, ll_error *error)
{
    ll_store file = {.path = store->path, .schema = store->schema};
    ll_query newest = {0};
    uint64_t is_kept = 1;
    ll_status status = connect(&file, &file_only, error);
    if (status == LL_OK)
        status = ll_db_query(&file, "SELECT uid FROM run ORDER BY run_id DESC LIMIT 1", NULL, &newest, error);
    if (status == LL_BAD_INPUT)
        status = LL_OK;
    if (newest.has_row)
        status = ll_db_apply(store, "SELECT count(*) FROM run WHERE uid = ?",
                             (ll_value[]){ll_query_value(&newest, 0)}, &is_kept, error);
    ll_query_close(&newest);
    sqlite3_close(file.db);
    return is_kept || status != LL_OK ? status : ll_db_damaged(store, "runs are missing", error);
}

static bool is_sound_without_log(const ll_store *store)
{
    ll_store file = {.path = store->path, .schema = store->schema};
    bool is_sound =
        connect(&file, &file_only, NULL) == LL_OK && file.version > 0 && ll_db_verify(&file, NULL) == LL_OK;
    sqlite3_close(file.db);
    return is_sound;
}

/* SQLite folds a dead process's log into whatever file now has the store's name, and so would ruin a backup
 * that was copied there, or change a store that is then refused. So the two are first read together. */
static ll_status recover(ll_store *store, const files *f, ll_error *error)
{
    ll_status status = connect(store, &alone, error);
    if (status != LL_OK && sqlite3_errcode(store->db) == SQLITE_BUSY)
        return LL_OK; /* the log is a living process's */
    if (status == LL_OK)
        status = ll_db_verify(store, error);
    if (status == LL_OK)
        status = check_newest_run(store, error);
    if (status == LL_OK)
        set_folding(store, true);
    if (status == LL_BAD_INPUT && store->version <= store->schema->version && is_sound_without_log(store))
        return LL_REFUSE(error, "%.400s is the log of another file than the store %.400s; move the log away",
                         f->log.text, store->path.text);
    return status;
}

/* For a reader that can neither make nor remove a log or an index. */
static ll_status look_on(ll_store *store, const files *f, ll_error *error)
{
    if (f->is_shared && connect(store, &beside_a_writer, error) == LL_OK)
        return LL_OK;
    return connect(store, f->has_log ? &with_log_and_no_locks : &file_only, error);
}

static ll_status check_path(const char *path, ll_store_access access, ll_error *error)
{
    bool exists = ll_path_exists(path);
    if (exists && !ll_path_is_file(path))
        return LL_REFUSE(error, "%.800s is not a file, so it is no store; name another", path);
    if (!exists && access == LL_STORE_READ)
        return LL_REFUSE(error, "there is no store at %.800s; sim and run make one, and --db names it", path);
    if (!ll_path_is_folder(ll_path_folder(path).text))
        return LL_REFUSE(error, "there is no folder for the store %.800s; make it, or name another", path);
    return LL_OK;
}

ll_status ll_db_connect(ll_store *store, ll_store_access access, ll_error *error)
{
    const char *path = store->path.text;
    if (ll_store_keeps_nothing(path) && access == LL_STORE_WRITE)
        return connect(store, &sharing, error);
    LL_TRY(check_path(path, access, error));
    files f = files_of(path);
    if (!f.is_writable && access == LL_STORE_WRITE)
        return LL_FAIL(
            error, LL_ENVIRONMENT,
            "the store %.800s or its folder is read-only; name another with --db, or :memory:", path);
    if (!f.is_writable)
        return look_on(store, &f, error);
    if (f.has_log)
        LL_TRY(recover(store, &f, error));
    ll_status status = connect(store, &sharing, error);
    int code = sqlite3_errcode(store->db);
    bool lacks_room =
        code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN || code == SQLITE_READONLY;
    if (status == LL_OK || access == LL_STORE_WRITE || !lacks_room)
        return status;
    f = files_of(path);
    return look_on(store, &f, error);
}
