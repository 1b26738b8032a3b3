/* Telling whoever started long work how far it has come. */
#ifndef LL_BASE_PROGRESS_H
#define LL_BASE_PROGRESS_H

#include <stdint.h>

/* Zero reports to nobody. The last report of a task that succeeds has done == total. */
typedef struct ll_progress {
    void (*report)(void *listener, const char *task, uint64_t done, uint64_t total);
    void *listener;
} ll_progress;

static inline void ll_progress_report(ll_progress progress, const char *task, uint64_t done, uint64_t total)
{
    if (progress.report)
        progress.report(progress.listener, task, done, total);
}

#endif
