/* Direct reads, and spools. */
#include "exec/streaming/disk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/number.h"
#include "base/path.h"
#include "base/size.h"
#include "kernels/backend.h"

static ll_status name(ll_disk_file *file, const char *path, ll_error *error)
{
    *file = (ll_disk_file){strdup(path), -1, -1, false};
    return file->path ? LL_OK : LL_NO_MEMORY(error);
}

/* Some file systems refuse the flag, and others only the first read. */
static ll_status open_reader(ll_disk_file *file, ll_error *error)
{
    alignas(LL_PINNED_ALIGNMENT) char block[LL_PINNED_ALIGNMENT];
    file->reader = open(file->path, O_RDONLY | O_CLOEXEC);
    if (file->reader < 0)
        return LL_FAIL_ERRNO(error, "open", file->path);
    file->direct =
        fcntl(file->reader, F_SETFL, O_DIRECT) == 0 && pread(file->reader, block, sizeof block, 0) >= 0;
    if (!file->direct)
        fcntl(file->reader, F_SETFL, 0);
    return LL_OK;
}

ll_status ll_disk_file_open(const char *path, ll_disk_file *file, ll_error *error)
{
    LL_TRY(name(file, path, error));
    return open_reader(file, error);
}

void ll_disk_file_close(ll_disk_file *file)
{
    if (file->path && file->reader >= 0)
        close(file->reader);
    if (file->path && file->writer >= 0)
        close(file->writer);
    free(file->path);
    *file = (ll_disk_file){0};
}

ll_status ll_disk_file_read(const ll_disk_file *file, uint64_t offset, uint64_t bytes, char *buffer,
                            ll_error *error)
{
    uint64_t start = offset - offset % LL_PINNED_ALIGNMENT;
    uint64_t needed = offset + bytes - start;
    uint64_t whole = ll_round_up(needed, LL_PINNED_ALIGNMENT);
    for (uint64_t done = 0; done < needed;) {
        ssize_t got = pread(file->reader, buffer + done, whole - done, (off_t)(start + done));
        if (got < 0 && errno != EINTR)
            return LL_FAIL_ERRNO(error, "read", file->path);
        done += got > 0 ? (uint64_t)got : 0;
        if (done < needed && (got == 0 || (file->direct && done % LL_PINNED_ALIGNMENT)))
            return LL_FAIL(error, LL_ENVIRONMENT, "%s was cut short while layers were streamed from it",
                           file->path);
    }
    if (!file->direct)
        posix_fadvise(file->reader, (off_t)start, (off_t)whole, POSIX_FADV_DONTNEED);
    return LL_OK;
}

const char *ll_spool_folder(void)
{
    const char *given = getenv("TMPDIR");
    if (given && *given)
        return given;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static ll_status fail_to_spool(uint64_t bytes, int code, ll_error *error)
{
    return LL_FAIL(error, LL_ENVIRONMENT,
                   "cannot make a temporary file of %s in %s: %s; set TMPDIR to another folder",
                   ll_show_bytes(bytes).text, ll_spool_folder(), strerror(code));
}

ll_status ll_spool_check(uint64_t bytes, ll_error *error)
{
    struct statvfs about;
    if (access(ll_spool_folder(), W_OK) != 0 || statvfs(ll_spool_folder(), &about) != 0)
        return fail_to_spool(bytes, errno, error);
    return ll_mul(about.f_bavail, about.f_frsize) < bytes ? fail_to_spool(bytes, ENOSPC, error) : LL_OK;
}

ll_status ll_spool_create(uint64_t bytes, ll_disk_file *file, ll_error *error)
{
    LL_TRY(name(file, ll_path_join(ll_spool_folder(), "loadline-layers-XXXXXX").text, error));
    file->writer = mkostemp(file->path, O_CLOEXEC);
    if (file->writer < 0)
        return fail_to_spool(bytes, errno, error);
    ll_status status = open_reader(file, error);
    unlink(file->path);
    LL_TRY(status);
    int code = posix_fallocate(file->writer, 0, (off_t)bytes);
    return code == 0 ? LL_OK : fail_to_spool(bytes, code, error);
}

ll_status ll_spool_write(const ll_disk_file *file, uint64_t offset, const void *from, uint64_t bytes,
                         ll_error *error)
{
    for (uint64_t done = 0; done < bytes;) {
        ssize_t put = pwrite(file->writer, (const char *)from + done, bytes - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return LL_FAIL_ERRNO(error, "write", file->path);
        done += put > 0 ? (uint64_t)put : 0;
    }
    return LL_OK;
}

/* Otherwise the first forward would wait for the writing. */
ll_status ll_spool_seal(ll_disk_file *file, ll_error *error)
{
    if (fdatasync(file->writer) != 0)
        return LL_FAIL_ERRNO(error, "write", file->path);
    posix_fadvise(file->writer, 0, 0, POSIX_FADV_DONTNEED);
    close(file->writer);
    file->writer = -1;
    return LL_OK;
}
