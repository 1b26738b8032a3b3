/* Copies between the host and the device, through two pinned buffers: one fills while the other travels. */
#ifndef LL_KERNELS_CUDA_STAGING_H
#define LL_KERNELS_CUDA_STAGING_H

#include "kernels/cuda/job.h"

enum {
    LL_STAGING_BUFFERS = 2,
    LL_STAGING_BYTES = 4 << 20 /* of each */
};

typedef struct ll_staging {
    cudaStream_t stream;
    char *pinned;
    cudaEvent_t sent[LL_STAGING_BUFFERS]; /* a buffer is the device's until its event has passed */
    size_t next;
} ll_staging;

/* The caller closes it, even after a failure, and only once the stream is idle. */
ll_status ll_staging_open(ll_staging *staging, cudaStream_t stream, ll_error *error);
void ll_staging_close(ll_staging *staging);

/* As the backend's own `upload` and `download`. */
ll_status ll_staging_upload(ll_staging *staging, char *to, const char *from, uint64_t bytes, ll_error *error);
ll_status ll_staging_download(ll_staging *staging, char *to, const char *from, uint64_t bytes,
                              ll_error *error);

#endif
