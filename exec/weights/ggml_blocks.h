/* ggml's blocks, each of which holds a few weights together with their scale. */
#ifndef LL_EXEC_WEIGHTS_GGML_BLOCKS_H
#define LL_EXEC_WEIGHTS_GGML_BLOCKS_H

#include "ops/format.h"

typedef struct ll_ggml_blocks {
    const char *dtype;
    ll_format format; /* of the elements that `unpack` writes; f32 where we have nothing like them */
    uint32_t weights, bytes;
    /* Writes one block's elements as ops/encoded.h has them, and returns their scale. */
    float (*unpack)(const uint8_t *block, void *elements);
} ll_ggml_blocks;

/* NULL for a dtype that is not read. */
const ll_ggml_blocks *ll_ggml_blocks_of(const char *dtype);

#endif
