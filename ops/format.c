/* The table of number formats. */
#include "ops/format.h"

#include "base/size.h"
#include "ops/half.h"

/* An f32 a row. */
static uint64_t row_scales(uint64_t rows, uint64_t columns)
{
    (void)columns;
    return ll_mul(rows, 4);
}

/* An f32 for each block of 128 x 128. */
static uint64_t block_scales(uint64_t rows, uint64_t columns)
{
    return ll_mul(ll_mul(ll_ceil_div(rows, 128), ll_ceil_div(columns, 128)), 4);
}

/* 16 bits for each group of 128, or of 64 or 32 where 128 does not divide the row. */
static uint64_t int4_scales(uint64_t rows, uint64_t columns)
{
    uint64_t group = 128;
    while (group > 32 && columns % group != 0)
        group /= 2;
    return ll_mul(ll_mul(rows, ll_ceil_div(columns, group)), 2);
}

/* An fp8 for each 16, and an f32 for the whole matrix. */
static uint64_t nvfp4_scales(uint64_t rows, uint64_t columns)
{
    return ll_add(ll_mul(rows, ll_ceil_div(columns, 16)), 4);
}

/* An exponent byte for each 32. */
static uint64_t mxfp4_scales(uint64_t rows, uint64_t columns)
{
    return ll_mul(rows, ll_ceil_div(columns, 32));
}

static const struct {
    const char *name;
    uint32_t bits;
    uint64_t (*scale_bytes)(uint64_t rows, uint64_t columns);
} formats[LL_FORMAT_COUNT] = {
    [LL_F32] = {"f32", 32, NULL},
    [LL_F16] = {"f16", 16, NULL},
    [LL_BF16] = {"bf16", 16, NULL},
    [LL_FP8] = {"fp8", 8, row_scales},
    [LL_FP8_BLOCK] = {"fp8-block", 8, block_scales},
    [LL_INT8] = {"int8", 8, row_scales},
    [LL_INT4] = {"int4", 4, int4_scales},
    [LL_NVFP4] = {"nvfp4", 4, nvfp4_scales},
    [LL_MXFP4] = {"mxfp4", 4, mxfp4_scales},
};

ll_names ll_format_names(void)
{
    return LL_NAMES(formats);
}

const char *ll_format_name(ll_format format)
{
    return format == LL_FORMAT_NONE ? "none" : formats[format].name;
}

uint32_t ll_format_bits(ll_format format)
{
    return formats[format].bits;
}

bool ll_format_is_float(ll_format format)
{
    return format != LL_FORMAT_NONE && !formats[format].scale_bytes;
}

uint64_t ll_elements_bytes(ll_format format, uint64_t count)
{
    return ll_ceil_div(ll_mul(count, formats[format].bits), 8);
}

uint64_t ll_matrix_bytes(ll_format format, uint64_t rows, uint64_t columns)
{
    uint64_t scales = formats[format].scale_bytes ? formats[format].scale_bytes(rows, columns) : 0;
    return ll_add(ll_mul(rows, ll_elements_bytes(format, columns)), scales);
}

void ll_convert(void *to, ll_format to_format, const void *from, ll_format from_format, size_t count)
{
    if (to_format == from_format) {
        memcpy(to, from, ll_elements_bytes(to_format, count));
        return;
    }
    for (size_t i = 0; i < count; i++)
        ll_store(to, to_format, i, ll_load(from, from_format, i));
}
