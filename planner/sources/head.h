/* The start of a file of weights, which is all that planning reads. The file may be on disk, or on the hub
 * with only its head saved here. */
#ifndef LL_PLANNER_SOURCES_HEAD_H
#define LL_PLANNER_SOURCES_HEAD_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Follows the name of the file whose head is saved. */
#define LL_HEAD_SUFFIX ".head"

typedef struct ll_head {
    const char *bytes;
    size_t size;
    uint64_t file_bytes;
    bool remote;
} ll_head;

/* Whether the file is there, or its head is. */
bool ll_head_exists(const char *path);
/* Maps one or the other. The caller closes the head, after a failure too. */
ll_status ll_head_open(const char *path, ll_head *head, ll_error *error);
void ll_head_close(ll_head *head);

ll_status ll_head_save(const char *path, const ll_head *head, ll_error *error);

/* Refuses what is left in a file's place by Git LFS, or by a download that failed. */
ll_status ll_head_check(const ll_head *head, ll_error *error);

#endif
