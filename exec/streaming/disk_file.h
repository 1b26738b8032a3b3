/* Files that are read from the disk itself. Through the page cache, a streamed model would take memory that
 * no budget counts, and a time that depends on what ran before. */
#ifndef LL_EXEC_STREAMING_DISK_FILE_H
#define LL_EXEC_STREAMING_DISK_FILE_H

#include <stdint.h>

#include "base/error.h"
#include "base/number.h"

/* Closed when zeroed. */
typedef struct ll_disk_file {
    char *path;
    int descriptor;
    bool direct; /* or else the file system cannot do that, and each read's pages are dropped after it */
} ll_disk_file;

/* The caller closes the file, after a failure too. */
ll_status ll_disk_file_open(const char *path, ll_disk_file *file, ll_error *error);
void ll_disk_file_close(ll_disk_file *file);

/* For a file whose descriptor was opened otherwise: from now on, it is read from the disk. */
void ll_disk_file_bypass_cache(ll_disk_file *file);

/* Reads the whole blocks of LL_PINNED_ALIGNMENT that hold these bytes, into a buffer that is aligned alike.
 * Any thread may call it. */
ll_status ll_disk_file_read(const ll_disk_file *file, uint64_t offset, uint64_t bytes, char *buffer,
                            ll_error *error);

/* Names the file system that a path is on, as ll_transfer_rates does. Empty if there is no such path. */
ll_shown ll_disk_of(const char *path);

#endif
