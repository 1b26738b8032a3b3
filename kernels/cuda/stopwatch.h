/* The device's own time in stretches of a stream, from a pair of events round each. */
#ifndef LL_KERNELS_CUDA_STOPWATCH_H
#define LL_KERNELS_CUDA_STOPWATCH_H

#include "kernels/cuda/job.h"

enum {
    LL_STOPWATCH_LAPS = 16 /* one more waits for these to end */
};

typedef struct ll_stopwatch {
    cudaStream_t stream;
    cudaEvent_t events[2 * LL_STOPWATCH_LAPS]; /* a start, its stop, the next start... */
    size_t laps;                               /* recorded, and not yet in the total */
    double total_ms;
} ll_stopwatch;

/* The caller closes it, even after a failure. */
ll_status ll_stopwatch_open(ll_stopwatch *watch, cudaStream_t stream, ll_error *error);
void ll_stopwatch_close(ll_stopwatch *watch);

/* A start that is never stopped counts for nothing. */
ll_status ll_stopwatch_start(ll_stopwatch *watch, ll_error *error);
ll_status ll_stopwatch_stop(ll_stopwatch *watch, ll_error *error);
/* Waits for the stream, gives the sum of the laps, and starts again from zero. */
ll_status ll_stopwatch_read(ll_stopwatch *watch, uint64_t *elapsed_ns, ll_error *error);

#endif
