/* Spools: temporary files that hold the streamed weights which no checkpoint has as the device takes them. */
#ifndef LL_EXEC_STREAMING_SPOOL_H
#define LL_EXEC_STREAMING_SPOOL_H

#include "exec/streaming/disk_file.h"

/* $TMPDIR, or else /var/tmp, since /tmp is often in memory. */
const char *ll_spool_folder(void);

/* Fails if the folder has no room for a spool of this size. */
ll_status ll_spool_check(uint64_t bytes, ll_error *error);

/* A spool is a file of zeros in that folder, with its space reserved. It has no name, so nothing is left of
 * it however the process ends. It is written, then sealed, then read. The caller closes it, after a
 * failure too. */
ll_status ll_spool_create(uint64_t bytes, ll_disk_file *file, ll_error *error);
ll_status ll_spool_write(const ll_disk_file *file, uint64_t offset, const void *from, uint64_t bytes,
                         ll_error *error);
ll_status ll_spool_seal(ll_disk_file *file, ll_error *error);

#endif
