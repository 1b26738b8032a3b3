/* Copies between the host and the device, through two pinned buffers: one fills while the other travels. */
#ifndef LL_KERNELS_CUDA_COPIER_H
#define LL_KERNELS_CUDA_COPIER_H

#include "kernels/cuda/job.h"

enum {
    LL_COPIER_BUFFERS = 2,
    LL_COPIER_BYTES = 4 << 20 /* of each */
};

typedef struct ll_cuda_copier {
    cudaStream_t stream;
    char *pinned;
    cudaEvent_t sent[LL_COPIER_BUFFERS]; /* a buffer is the device's until its event has passed */
    size_t next;
} ll_cuda_copier;

/* The caller closes it, even after a failure, and only once the stream is idle. */
ll_status ll_cuda_copier_open(ll_cuda_copier *copier, cudaStream_t stream, ll_error *error);
void ll_cuda_copier_close(ll_cuda_copier *copier);

/* As the backend's own `upload` and `download`. */
ll_status ll_cuda_copier_upload(ll_cuda_copier *copier, char *to, const char *from, uint64_t bytes,
                                ll_error *error);
ll_status ll_cuda_copier_download(ll_cuda_copier *copier, char *to, const char *from, uint64_t bytes,
                                  ll_error *error);

#endif
