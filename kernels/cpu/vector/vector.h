/* What an instruction set must supply for the kernels in this folder.
 *
 * Its header defines VECTOR_NAME, TARGET, `vec`, LANES, TILE_VECTORS and DOT_ROWS, includes this one, and
 * then defines the functions declared here. Plain arithmetic on a `vec` is the compiler's own. */
#ifndef LL_KERNELS_CPU_VECTOR_VECTOR_H
#define LL_KERNELS_CPU_VECTOR_VECTOR_H

#include <string.h>

#include "kernels/cpu/kernel_set.h"

/* Called with a constant format or size, an INLINE function compiles to the code for that case alone, and
 * its arrays become registers once its loops are unrolled. */
#define INLINE static inline __attribute__((always_inline)) TARGET
/* A hot loop gets a better choice of registers in a function of its own. */
#define APART static __attribute__((noinline)) TARGET
#if defined(__SANITIZE_ADDRESS__)
#define UNROLL /* with a check on every access, unrolled code takes minutes to compile */
#elif defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* A vector's lanes as whole numbers. */
typedef int32_t words __attribute__((vector_size(sizeof(vec))));
typedef uint32_t unsigned_words __attribute__((vector_size(sizeof(vec))));

/* An E4M3 whose bits are moved into an f16's places is that number over 256. */
enum {
    E4M3_SHIFT = 7,
    E4M3_MASK = ~0x4000,
    E4M3_FACTOR = 256
};

INLINE vec vec_all(float value);
INLINE vec vec_all_halves(uint16_t f16);
/* Loads widen, and the first also takes LL_INT8. The "few" are fewer than LANES: no more are touched, and the
 * other lanes load as 0. */
INLINE vec vec_load(const void *from, ll_format format);
INLINE vec vec_load_few(const void *from, ll_format format, size_t count);
INLINE void vec_store(float *to, vec x);
INLINE void vec_store_few(float *to, vec x, size_t count);
INLINE void vec_store_f16(uint16_t *to, vec x);

INLINE vec vec_fma(vec a, vec b, vec c); /* a b + c */
INLINE vec vec_max(vec a, vec b);        /* b if either is a NaN */
INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise);
INLINE vec vec_round(vec x);               /* of a small number */
INLINE vec vec_ldexp(vec x, vec exponent); /* a whole exponent, of a normal float */

INLINE float vec_sum(vec x);
INLINE float vec_largest(vec x);
INLINE void vec_sum_four(float sums[4], const vec x[4]);

INLINE void vec_transpose(vec rows[LANES]);
/* Widens lanes that each hold two 16-bit elements. */
INLINE void vec_split_pairs(vec pairs, ll_format format, vec *first, vec *second);

INLINE words words_nearest(vec x);
/* Replaces each byte, which is below 16, by that entry. */
INLINE words words_look_up(const int8_t table[16], words bytes);
/* In each lane, `factor` times the sum of the products of w's bytes, which are small, and the signed ones. */
INLINE words words_dot(const words w[2], words first, words second, int16_t factor);
/* Writes the entries for 32 codes of 4 bits. */
INLINE void unpack_nibbles(uint8_t to[32], const void *codes, const int8_t table[16]);
/* Reads 8 bytes. Each lane takes the two that `spread` names, or a zero for 0x80 and a scale of one byte. An
 * E4M3 has no sign, and comes out divided by 256. */
INLINE vec vec_spread_scales(const void *from, ll_scale_type type, const uint8_t spread[2 * LANES]);

/* One scale, in every lane. */
INLINE vec vec_scale(const uint8_t *scales, ll_scale_type type, size_t index)
{
    uint16_t half = (uint16_t)((type == LL_SCALE_E4M3 ? scales[index] : 0U) << E4M3_SHIFT);
    if (type != LL_SCALE_F16 && type != LL_SCALE_E4M3)
        return vec_all(ll_load_scale(scales, type, index));
    if (type == LL_SCALE_F16)
        memcpy(&half, scales + index * sizeof half, sizeof half);
    return vec_all_halves(half) * (type == LL_SCALE_E4M3 ? (float)E4M3_FACTOR : 1.0F);
}

/* The vector at `index` in an array of `count` elements, which may end within it. */
INLINE vec vec_get(const void *array, ll_format format, size_t index, size_t count)
{
    const char *from = (const char *)array + index * ll_element_bytes(format);
    return index + LANES <= count ? vec_load(from, format) : vec_load_few(from, format, count - index);
}

INLINE void vec_put(float *array, size_t index, size_t count, vec x)
{
    if (index + LANES <= count)
        vec_store(array + index, x);
    else
        vec_store_few(array + index, x, count - index);
}

/* Keeps the first `count` lanes, and fills the rest. */
INLINE vec vec_keep(vec x, size_t count, float filler)
{
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (count >= LANES)
        return x;
    return vec_if_less(vec_load(lanes, LL_F32), vec_all((float)count), x, vec_all(filler));
}

#endif
