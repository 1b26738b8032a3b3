/* Blocks of a launch's weights, whatever their format. Floats go straight to the kernel set. */
#ifndef LL_KERNELS_CPU_WEIGHTS_H
#define LL_KERNELS_CPU_WEIGHTS_H

#include "kernels/cpu/job.h"

/* Matrix `index` of the launch's first weight, which is a stack of `matrices`. */
ll_encoded ll_job_matrix(const ll_job *job, size_t rows, size_t columns, size_t matrices, size_t index);

/* As the kernel set's functions of these names. */
void ll_weights_widen(const ll_kernel_set *set, float *to, size_t to_stride, const ll_block *from);
void ll_weights_transpose(const ll_kernel_set *set, float *to, size_t to_stride, const ll_block *from);

/* The floats that a row of x takes once it is prepared for these weights; 0 if it is used as it is. */
size_t ll_prepared_floats(const ll_kernel_set *set, const ll_encoded *matrix);
/* y = x w^T, for whole rows of w. `prepared` holds the same rows as x. */
void ll_weights_dot(const ll_kernel_set *set, float *y, size_t y_stride, const float *x,
                    const float *prepared, size_t rows, const ll_block *w);

#endif
