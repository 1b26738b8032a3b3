/* Copying through pinned buffers. */
#include "kernels/cuda/copier.h"

#include <string.h>

ll_status ll_cuda_copier_open(ll_cuda_copier *copier, cudaStream_t stream, ll_error *error)
{
    void *pinned = NULL;
    *copier = (ll_cuda_copier){.stream = stream};
    LL_TRY(ll_cuda_check(cudaMallocHost(&pinned, (size_t)LL_COPIER_BUFFERS * LL_COPIER_BYTES),
                         "pin memory for copies", error));
    copier->pinned = pinned;
    for (size_t i = 0; i < LL_COPIER_BUFFERS; i++) {
        cudaEvent_t event = NULL;
        LL_TRY(ll_cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event",
                             error));
        copier->sent[i] = event;
    }
    return LL_OK;
}

void ll_cuda_copier_close(ll_cuda_copier *copier)
{
    for (size_t i = 0; i < LL_COPIER_BUFFERS; i++)
        if (copier->sent[i])
            cudaEventDestroy(copier->sent[i]);
    if (copier->pinned)
        cudaFreeHost(copier->pinned);
}

/* Waiting for an event that has never been recorded returns at once. */
static ll_status send_piece(ll_cuda_copier *copier, char *to, const char *from, size_t bytes, ll_error *error)
{
    char *buffer = copier->pinned + copier->next * LL_COPIER_BYTES;
    cudaEvent_t sent = copier->sent[copier->next];
    copier->next = (copier->next + 1) % LL_COPIER_BUFFERS;
    LL_TRY(ll_cuda_check(cudaEventSynchronize(sent), "finish an earlier upload", error));
    memcpy(buffer, from, bytes);
    LL_TRY(ll_cuda_check(cudaMemcpyAsync(to, buffer, bytes, cudaMemcpyHostToDevice, copier->stream), "upload",
                         error));
    return ll_cuda_check(cudaEventRecord(sent, copier->stream), "record an upload", error);
}

ll_status ll_cuda_copier_upload(ll_cuda_copier *copier, char *to, const char *from, uint64_t bytes,
                                ll_error *error)
{
    for (uint64_t at = 0; at < bytes; at += LL_COPIER_BYTES)
        LL_TRY(send_piece(copier, to + at, from + at, ll_min(bytes - at, LL_COPIER_BYTES), error));
    return LL_OK;
}

/* The stream puts the copy behind any upload that still reads the buffer. */
static ll_status fetch_piece(ll_cuda_copier *copier, char *to, const char *from, size_t bytes,
                             ll_error *error)
{
    LL_TRY(ll_cuda_check(cudaMemcpyAsync(copier->pinned, from, bytes, cudaMemcpyDeviceToHost, copier->stream),
                         "download", error));
    LL_TRY(ll_cuda_check(cudaStreamSynchronize(copier->stream), "finish the queued work", error));
    memcpy(to, copier->pinned, bytes);
    return LL_OK;
}

ll_status ll_cuda_copier_download(ll_cuda_copier *copier, char *to, const char *from, uint64_t bytes,
                                  ll_error *error)
{
    if (bytes == 0)
        return ll_cuda_check(cudaStreamSynchronize(copier->stream), "finish the queued work", error);
    for (uint64_t at = 0; at < bytes; at += LL_COPIER_BYTES)
        LL_TRY(fetch_piece(copier, to + at, from + at, ll_min(bytes - at, LL_COPIER_BYTES), error));
    return LL_OK;
}
