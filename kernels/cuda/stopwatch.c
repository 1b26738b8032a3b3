/* The stopwatch. */
#include "kernels/cuda/stopwatch.h"

#include "base/array.h"

ll_status ll_stopwatch_open(ll_stopwatch *watch, cudaStream_t stream, ll_error *error)
{
    *watch = (ll_stopwatch){.stream = stream};
    for (size_t i = 0; i < LL_COUNT(watch->events); i++) {
        cudaEvent_t event = NULL;
        LL_TRY(ll_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDefault), "create an event", error));
        watch->events[i] = event;
    }
    return LL_OK;
}

void ll_stopwatch_close(ll_stopwatch *watch)
{
    for (size_t i = 0; i < LL_COUNT(watch->events); i++)
        if (watch->events[i])
            cudaEventDestroy(watch->events[i]);
}

static ll_status add_up(ll_stopwatch *watch, ll_error *error)
{
    LL_TRY(ll_cuda_check(cudaStreamSynchronize(watch->stream), "finish the queued work", error));
    for (; watch->laps > 0; watch->laps--) {
        const cudaEvent_t *lap = &watch->events[2 * (watch->laps - 1)];
        float lap_ms = 0;
        LL_TRY(
            ll_cuda_check(cudaEventElapsedTime(&lap_ms, lap[0], lap[1]), "read the time of a step", error));
        watch->total_ms += lap_ms;
    }
    return LL_OK;
}

static ll_status record(const ll_stopwatch *watch, size_t event, ll_error *error)
{
    return ll_cuda_check(cudaEventRecord(watch->events[event], watch->stream), "record a time", error);
}

ll_status ll_stopwatch_start(ll_stopwatch *watch, ll_error *error)
{
    if (watch->laps == LL_STOPWATCH_LAPS)
        LL_TRY(add_up(watch, error));
    return record(watch, 2 * watch->laps, error);
}

ll_status ll_stopwatch_stop(ll_stopwatch *watch, ll_error *error)
{
    LL_TRY(record(watch, 2 * watch->laps + 1, error));
    watch->laps++;
    return LL_OK;
}

ll_status ll_stopwatch_read(ll_stopwatch *watch, uint64_t *elapsed_ns, ll_error *error)
{
    LL_TRY(add_up(watch, error));
    *elapsed_ns = (uint64_t)(watch->total_ms * 1e6);
    watch->total_ms = 0;
    return LL_OK;
}
