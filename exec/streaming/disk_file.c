/* Direct reads. */
#include "exec/streaming/disk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"
#include "kernels/backend.h"

/* Some file systems refuse the flag, and others only the first read. */
void ll_disk_file_bypass_cache(ll_disk_file *file)
{
    alignas(LL_PINNED_ALIGNMENT) char block[LL_PINNED_ALIGNMENT];
    file->direct = fcntl(file->descriptor, F_SETFL, O_DIRECT) == 0 &&
                   pread(file->descriptor, block, sizeof block, 0) >= 0;
    if (!file->direct)
        fcntl(file->descriptor, F_SETFL, 0);
}

ll_status ll_disk_file_open(const char *path, ll_disk_file *file, ll_error *error)
{
    *file = (ll_disk_file){.path = strdup(path)};
    if (!file->path)
        return LL_NO_MEMORY(error);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return LL_FAIL_ERRNO(error, "open", path);
    ll_disk_file_bypass_cache(file);
    return LL_OK;
}

void ll_disk_file_close(ll_disk_file *file)
{
    if (file->path && file->descriptor >= 0)
        close(file->descriptor);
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
        ssize_t got = pread(file->descriptor, buffer + done, whole - done, (off_t)(start + done));
        if (got < 0 && errno != EINTR)
            return LL_FAIL_ERRNO(error, "read", file->path);
        done += got > 0 ? (uint64_t)got : 0;
        if (done < needed && (got == 0 || (file->direct && done % LL_PINNED_ALIGNMENT)))
            return LL_FAIL(error, LL_ENVIRONMENT, "%s was cut short while layers were streamed from it",
                           file->path);
    }
    if (!file->direct)
        posix_fadvise(file->descriptor, (off_t)start, (off_t)whole, POSIX_FADV_DONTNEED);
    return LL_OK;
}

ll_shown ll_disk_of(const char *path)
{
    ll_shown name = {""};
    struct stat about;
    if (stat(path, &about) == 0)
        ll_append(name.text, sizeof name.text, "%u:%u", major(about.st_dev), minor(about.st_dev));
    return name;
}
