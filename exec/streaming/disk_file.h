/* Files that are read from the disk itself. Through the page cache, a streamed model would take memory that
 * no budget counts, and a time that depends on what ran before. */
#ifndef LL_EXEC_STREAMING_DISK_FILE_H
#define LL_EXEC_STREAMING_DISK_FILE_H

#include <stdint.h>

#include "base/error.h"

/* Closed when zeroed. */
typedef struct ll_disk_file {
    char *path;
    int reader, writer; /* only a spool that is not sealed yet has a writer; else it is -1 */
    bool direct; /* or else the file system cannot do that, and each read's pages are dropped after it */
} ll_disk_file;

/* The caller closes the file, after a failure too. */
ll_status ll_disk_file_open(const char *path, ll_disk_file *file, ll_error *error);
void ll_disk_file_close(ll_disk_file *file);

/* Reads the whole blocks of LL_PINNED_ALIGNMENT that hold these bytes, into a buffer that is aligned alike.
 * Any thread may call it. */
ll_status ll_disk_file_read(const ll_disk_file *file, uint64_t offset, uint64_t bytes, char *buffer,
                            ll_error *error);

/* $TMPDIR, or else /var/tmp, since /tmp is often in memory. */
const char *ll_spool_folder(void);

/* Fails if the folder has no room for a spool of this size. */
ll_status ll_spool_check(uint64_t bytes, ll_error *error);

/* A spool is a file of zeros in that folder, with its space reserved. It has no name, so nothing is left of
 * it however the process ends. It is written, then sealed, then read. */
ll_status ll_spool_create(uint64_t bytes, ll_disk_file *file, ll_error *error);
ll_status ll_spool_write(const ll_disk_file *file, uint64_t offset, const void *from, uint64_t bytes,
                         ll_error *error);
ll_status ll_spool_seal(ll_disk_file *file, ll_error *error);

#endif
