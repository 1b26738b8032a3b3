/* Writing files. The writer's stream leads to a sink, which compresses and remembers the first failure. */
#include "base/output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/filter.h"
#include "base/path.h"
#include "base/text.h"

enum {
    CHUNK_BYTES = 32 * 1024,
    MOST_LINKS = 40, /* as in Linux */
    MOST_TEMPORARY_NAMES = 1000
};

typedef struct job {
    const char *name;
    ll_write_fn *write;
    void *source;
} job;

typedef struct sink {
    FILE *target;
    const ll_filter *encoder;
    void *state;
    int failure; /* an errno */
} sink;

static const ll_filter *encoder_for(const char *name)
{
    if (ll_ends_with(name, ".zst"))
        return &ll_zstd_encoder;
    return ll_ends_with(name, ".gz") ? &ll_gzip_encoder : NULL;
}

static void put(sink *to, const char *bytes, size_t size)
{
    if (!to->failure && fwrite(bytes, 1, size, to->target) != size)
        to->failure = errno ? errno : EIO;
}

static void encode(sink *to, ll_flow flow)
{
    char chunk[CHUNK_BYTES];
    while (!to->failure && (flow.last ? !flow.complete : flow.in_size > 0)) {
        flow.out = chunk;
        flow.out_size = sizeof chunk;
        if (to->encoder->run(to->state, &flow))
            to->failure = ENOMEM; /* no data is wrong to an encoder */
        put(to, chunk, sizeof chunk - flow.out_size);
    }
}

static ssize_t receive(void *cookie, const char *bytes, size_t size)
{
    sink *to = cookie;
    if (to->encoder)
        encode(to, (ll_flow){.in = bytes, .in_size = size});
    else
        put(to, bytes, size);
    return to->failure ? 0 : (ssize_t)size;
}

static ll_status write_to_sink(const job *work, sink *to, ll_error *error)
{
    FILE *stream = fopencookie(to, "w", (cookie_io_functions_t){.write = receive});
    if (!stream)
        return LL_NO_MEMORY(error);
    ll_status status = work->write(work->source, stream, error);
    fclose(stream);
    if (status != LL_OK)
        return status;
    if (to->encoder)
        encode(to, (ll_flow){.in = "", .last = true});
    if (to->failure)
        errno = to->failure;
    return to->failure || fflush(to->target) != 0 ? LL_FAIL_ERRNO(error, "write", work->name) : LL_OK;
}

static ll_status write_to(const job *work, FILE *target, ll_error *error)
{
    sink to = {.target = target, .encoder = encoder_for(work->name)};
    to.state = to.encoder ? to.encoder->open() : NULL;
    if (to.encoder && !to.state)
        return LL_NO_MEMORY(error);
    ll_status status = write_to_sink(work, &to, error);
    if (to.encoder)
        to.encoder->close(to.state);
    return status;
}

/* Closes `target`. An earlier failure wins over one in closing. */
static ll_status finish(const job *work, FILE *target, ll_status status, ll_error *error)
{
    return fclose(target) != 0 && status == LL_OK ? LL_FAIL_ERRNO(error, "write", work->name) : status;
}

static ll_status write_in_place(const job *work, ll_error *error)
{
    FILE *target = fopen(work->name, "we");
    if (!target)
        return LL_FAIL_ERRNO(error, "write", work->name);
    return finish(work, target, write_to(work, target, error), error);
}

static void keep_folder(char *path)
{
    path[ll_path_name(path) - path] = '\0';
}

/* Where `name` leads, which need not exist yet. Sets errno if it is false. */
static bool follow_links(const char *name, char path[PATH_MAX])
{
    bool fits = ll_copy(path, PATH_MAX, name);
    for (int links = 0; fits && links <= MOST_LINKS; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0)
            return true;
        keep_folder(path);
        if (link[0] == '/')
            path[0] = '\0';
        fits = ll_append(path, PATH_MAX, "%.*s", (int)length, link);
    }
    errno = fits ? ELOOP : ENAMETOOLONG;
    return false;
}

/* A new file in the folder of `path`. Not mkstemp, whose mode ignores the umask. */
static FILE *create_beside(const char *path, char temporary[PATH_MAX])
{
    for (int attempt = 0; attempt < MOST_TEMPORARY_NAMES; attempt++) {
        ll_copy(temporary, PATH_MAX, path);
        keep_folder(temporary);
        if (!ll_append(temporary, PATH_MAX, ".loadline-%d-%d.tmp", (int)getpid(), attempt)) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        FILE *file = fopen(temporary, "wxe");
        if (file || errno != EEXIST)
            return file;
    }
    return NULL;
}

static ll_status write_to_disk(const job *work, FILE *target, const struct stat *earlier, ll_error *error)
{
    /* EPERM: this file system has no modes to keep. */
    if (earlier && fchmod(fileno(target), earlier->st_mode & ACCESSPERMS) != 0 && errno != EPERM)
        return LL_FAIL_ERRNO(error, "write", work->name);
    LL_TRY(write_to(work, target, error));
    return fsync(fileno(target)) == 0 ? LL_OK : LL_FAIL_ERRNO(error, "write", work->name);
}

static ll_status replace(const job *work, const struct stat *earlier, ll_error *error)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    /* Renaming would get round a file's being read-only. */
    bool allowed = follow_links(work->name, path) && (!earlier || access(path, W_OK) == 0);
    FILE *target = allowed ? create_beside(path, temporary) : NULL;
    if (!target)
        return LL_FAIL_ERRNO(error, "write", work->name);
    ll_status status = finish(work, target, write_to_disk(work, target, earlier, error), error);
    if (status == LL_OK && rename(temporary, path) != 0)
        status = LL_FAIL_ERRNO(error, "write", work->name);
    if (status != LL_OK)
        unlink(temporary);
    return status;
}

ll_status ll_write_file(const char *path, ll_write_fn *write, void *source, ll_error *error)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return write_to(&(job){"standard output", write, source}, stdout, error);
    job work = {path, write, source};
    struct stat earlier;
    if (stat(path, &earlier) != 0)
        return replace(&work, NULL, error);
    return S_ISREG(earlier.st_mode) ? replace(&work, &earlier, error) : write_in_place(&work, error);
}

ll_status ll_write_memory(const char *name, ll_write_fn *write, void *source, char **bytes, size_t *size,
                          ll_error *error)
{
    job work = {name, write, source};
    *bytes = NULL;
    FILE *target = open_memstream(bytes, size);
    if (!target)
        return LL_NO_MEMORY(error);
    ll_status status = finish(&work, target, write_to(&work, target, error), error);
    if (status != LL_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}
