/* Encoding rows of float weights in any format, by rounding to the nearest. The bytes depend neither on the
 * processor nor on how a matrix is cut into tiles. */
#ifndef LL_OPS_ENCODER_H
#define LL_OPS_ENCODER_H

#include "ops/encoded.h"

/* Whole, dense rows in a float format. */
typedef struct ll_tile {
    const void *values;
    ll_format format;
    size_t rows, columns;
} ll_tile;

/* What encoding did to the weights. It starts as zeros, and adds up over tiles. */
typedef struct ll_distortion {
    double squares, error_squares;
    uint64_t not_finite; /* NaNs and infinities in the source; what is written for them means nothing */
    uint64_t overflows;  /* numbers or scales too large for the format */
} ll_distortion;

void ll_distortion_add(ll_distortion *total, const ll_distortion *more);

/* A scale that rows share depends on all of them, so such a format needs a survey before it is encoded: of
 * this many rows at a time. It is 1 for a format that needs none, and SIZE_MAX for the whole matrix. */
size_t ll_survey_rows(ll_format format);
/* How many peaks that survey has. */
size_t ll_survey_size(ll_format format, size_t columns);
/* Raises each peak, which starts as 0, to the largest magnitude of its part of these rows. */
void ll_survey(const ll_tile *tile, ll_format format, float *peaks);

/* Writes the tile's elements and its scales, as ops/encoded.h lays out each. `scales` is aligned for its
 * type. A format that needs a survey takes a tile from within one, and that one's peaks. fp8-block also takes
 * whole blocks without any. */
void ll_encode(const ll_tile *tile, ll_format format, const float *peaks, void *elements, void *scales,
               ll_distortion *distortion);

/* The reciprocal of the factor of an nvfp4 matrix with this peak. */
float ll_nvfp4_divisor(float peak);

#endif
