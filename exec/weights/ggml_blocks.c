/* Unpacking ggml's blocks. Besides those that we execute, here are the two that llama-quantize puts among
 * Q4_0's: Q6_K for the head, and Q4_1 for some of the first layers. */
#include "exec/weights/ggml_blocks.h"

#include "base/array.h"
#include "ops/encoded.h"

static float half_at(const uint8_t *bytes)
{
    return ll_load_scale(bytes, LL_SCALE_F16, 0);
}

/* ggml's byte i holds elements i and i + 16. */
static void pair_neighbours(const uint8_t *from, uint8_t *to)
{
    for (size_t i = 0; i < 8; i++) {
        to[i] = (uint8_t)((from[2 * i] & 0xf) | from[2 * i + 1] << 4);
        to[i + 8] = (uint8_t)(from[2 * i] >> 4 | (from[2 * i + 1] & 0xf0));
    }
}

static float unpack_q8_0(const uint8_t *block, void *elements)
{
    memcpy(elements, block + 2, 32);
    return half_at(block);
}

static float unpack_q4_0(const uint8_t *block, void *elements)
{
    pair_neighbours(block + 2, elements);
    return half_at(block);
}

static float unpack_mxfp4(const uint8_t *block, void *elements)
{
    pair_neighbours(block + 1, elements);
    return ll_from_e8m0(block[0]);
}

/* A scale, the least weight, and the elements. */
static float unpack_q4_1(const uint8_t *block, void *elements)
{
    float *weights = elements;
    for (size_t i = 0; i < 32; i++)
        weights[i] = half_at(block) * (float)(block[4 + i % 16] >> i / 16 * 4 & 0xf) + half_at(block + 2);
    return 1;
}

/* 128 bytes of low halves, 64 of top quarters, a signed factor for each 16 weights, and a scale. */
static float unpack_q6_k(const uint8_t *block, void *elements)
{
    float *weights = elements;
    float scale = half_at(block + 208);
    for (size_t i = 0; i < 256; i++) {
        int low = block[i / 128 * 64 + i % 64] >> i / 64 % 2 * 4 & 0xf;
        int top = block[128 + i / 128 * 32 + i % 32] >> i / 32 % 4 * 2 & 3;
        weights[i] = scale * (float)(int8_t)block[192 + i / 16] * (float)(top * 16 + low - 32);
    }
    return 1;
}

const ll_ggml_blocks *ll_ggml_blocks_of(const char *dtype)
{
    static const ll_ggml_blocks known[] = {
        {"Q8_0", LL_Q8_0, 32, 34, unpack_q8_0},    {"Q4_0", LL_Q4_0, 32, 18, unpack_q4_0},
        {"MXFP4", LL_MXFP4, 32, 17, unpack_mxfp4}, {"Q4_1", LL_F32, 32, 20, unpack_q4_1},
        {"Q6_K", LL_F32, 256, 210, unpack_q6_k},
    };
    for (size_t i = 0; i < LL_COUNT(known); i++)
        if (strcmp(known[i].dtype, dtype) == 0)
            return &known[i];
    return NULL;
}
