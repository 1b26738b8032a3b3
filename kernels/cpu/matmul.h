/* Multiplying rows by one of a launch's matrices, which a matmul does once and experts do many times. */
#ifndef LL_KERNELS_CPU_MATMUL_H
#define LL_KERNELS_CPU_MATMUL_H

#include "kernels/cpu/job.h"

/* y = x w^T + bias, gated or accumulated if the launch's epilogue says so. Both have dense rows. */
typedef struct ll_multiplication {
    const ll_job *job;
    size_t expert; /* whose w and bias; 0 for a matmul */
    const float *x;
    float *y;
    size_t rows;
} ll_multiplication;

/* On all threads, each with its ll_product_scratch_floats at the start of the launch's workspace. */
void ll_cpu_multiply(const ll_multiplication *m);

#endif
