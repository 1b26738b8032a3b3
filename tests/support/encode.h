/* Whole matrices in any format. */
#ifndef LL_TESTS_SUPPORT_ENCODE_H
#define LL_TESTS_SUPPORT_ENCODE_H

#include "ops/encoder.h"

/* Writes ll_matrix_bytes of them, as ops/encoded.h lays them out. */
ll_distortion test_encode(void *to, ll_format format, const float *weights, size_t rows, size_t columns);

#endif
