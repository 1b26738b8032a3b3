/* Staged copies. */
#include "kernels/cuda/staging.h"

#include <string.h>

ll_status ll_staging_open(ll_staging *staging, cudaStream_t stream, ll_error *error)
{
    void *pinned = NULL;
    *staging = (ll_staging){.stream = stream};
    LL_TRY(ll_cuda_check(cudaMallocHost(&pinned, (size_t)LL_STAGING_BUFFERS * LL_STAGING_BYTES),
                         "pin memory for copies", error));
    staging->pinned = pinned;
    for (size_t i = 0; i < LL_STAGING_BUFFERS; i++) {
        cudaEvent_t event = NULL;
        LL_TRY(ll_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event",
                             error));
        staging->sent[i] = event;
    }
    return LL_OK;
}

void ll_staging_close(ll_staging *staging)
{
    for (size_t i = 0; i < LL_STAGING_BUFFERS; i++)
        if (staging->sent[i])
            cudaEventDestroy(staging->sent[i]);
    if (staging->pinned)
        cudaFreeHost(staging->pinned);
}

/* Waiting for an event that has never been recorded returns at once. */
static ll_status send_piece(ll_staging *staging, char *to, const char *from, size_t bytes, ll_error *error)
{
    char *buffer = staging->pinned + staging->next * LL_STAGING_BYTES;
    cudaEvent_t sent = staging->sent[staging->next];
    staging->next = (staging->next + 1) % LL_STAGING_BUFFERS;
    LL_TRY(ll_cuda_check(cudaEventSynchronize(sent), "finish an earlier upload", error));
    memcpy(buffer, from, bytes);
    LL_TRY(ll_cuda_check(cudaMemcpyAsync(to, buffer, bytes, cudaMemcpyHostToDevice, staging->stream),
                         "upload", error));
    return ll_cuda_check(cudaEventRecord(sent, staging->stream), "record an upload", error);
}

ll_status ll_staging_upload(ll_staging *staging, char *to, const char *from, uint64_t bytes, ll_error *error)
{
    for (uint64_t at = 0; at < bytes; at += LL_STAGING_BYTES)
        LL_TRY(send_piece(staging, to + at, from + at, ll_min(bytes - at, LL_STAGING_BYTES), error));
    return LL_OK;
}

/* The stream puts the copy behind any upload that still reads the buffer. */
static ll_status fetch_piece(ll_staging *staging, char *to, const char *from, size_t bytes, ll_error *error)
{
    LL_TRY(
        ll_cuda_check(cudaMemcpyAsync(staging->pinned, from, bytes, cudaMemcpyDeviceToHost, staging->stream),
                      "download", error));
    LL_TRY(ll_cuda_check(cudaStreamSynchronize(staging->stream), "finish the queued work", error));
    memcpy(to, staging->pinned, bytes);
    return LL_OK;
}

ll_status ll_staging_download(ll_staging *staging, char *to, const char *from, uint64_t bytes,
                              ll_error *error)
{
    if (bytes == 0)
        return ll_cuda_check(cudaStreamSynchronize(staging->stream), "finish the queued work", error);
    for (uint64_t at = 0; at < bytes; at += LL_STAGING_BYTES)
        LL_TRY(fetch_piece(staging, to + at, from + at, ll_min(bytes - at, LL_STAGING_BYTES), error));
    return LL_OK;
}
