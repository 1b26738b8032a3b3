/* A job is one launch of one dispatch. These are the kernels that run it. */
#ifndef LL_KERNELS_CPU_JOB_H
#define LL_KERNELS_CPU_JOB_H

#include "kernels/backend.h"
#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/pool.h"

typedef struct ll_job {
    const ll_launch *launch;
    const ll_dispatch *dispatch;
    size_t rows; /* at least 1 */
    const ll_kernel_set *set;
    ll_pool *pool;
} ll_job;

static inline ll_elements ll_job_weight(const ll_job *job, size_t index)
{
    return (ll_elements){job->launch->weights[index], job->launch->op.weight_formats[index]};
}

/* Each of these returns when the launch is done. No result depends on the number of threads. */
void ll_cpu_matmul(const ll_job *job);
void ll_cpu_attention(const ll_job *job);
/* For the families that treat each row alone. */
void ll_cpu_rowwise(const ll_job *job);

/* What the first two use of the workspace. ll_op_workspace_bytes grants at least as much. */
uint64_t ll_cpu_matmul_workspace_bytes(const ll_op *op, uint32_t threads);
uint64_t ll_cpu_attention_workspace_bytes(const ll_op *op, uint32_t threads);

#endif
