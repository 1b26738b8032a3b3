/* Finding and decoding a matrix's parts. */
#include "ops/encoded.h"

#include "base/size.h"
#include "ops/rounding.h"

ll_encoded_layout ll_encoded_layout_of(ll_format format, uint64_t rows, uint64_t columns, uint64_t matrices,
                                       uint64_t index)
{
    uint64_t elements = rows * ll_elements_bytes(format, columns);
    uint64_t scales = ll_scales_bytes(format, rows, columns);
    return (ll_encoded_layout){index * elements, matrices * elements + index * scales,
                               matrices * (elements + scales) + index * sizeof(float)};
}

ll_encoded ll_encoded_in(const void *data, ll_format format, size_t rows, size_t columns, size_t matrices,
                         size_t index)
{
    const uint8_t *bytes = data;
    ll_encoded_layout layout = ll_encoded_layout_of(format, rows, columns, matrices, index);
    ll_scaling scaling = ll_format_scaling(format, columns);
    return (ll_encoded){
        .format = format,
        .scaling = scaling,
        .rows = rows,
        .columns = columns,
        .row_bytes = ll_elements_bytes(format, columns),
        .elements = bytes + layout.elements,
        .scales = bytes + layout.scales,
        .factor = scaling.has_factor ? ll_load_scale(bytes + layout.factor, LL_SCALE_F32, 0) : 1,
    };
}

static float element(const uint8_t *row, ll_format format, unsigned bits, size_t column)
{
    if (bits > 8)
        return ll_load(row, format, column);
    if (bits == 8)
        return ll_code_value(format, row[column]);
    return ll_code_value(format, (uint8_t)((unsigned)row[column / 2] >> column % 2 * 4 & 0xfU));
}

void ll_decode(float *to, const ll_encoded *matrix, size_t row, size_t first, size_t count)
{
    const uint8_t *elements = matrix->elements + row * matrix->row_bytes;
    const uint8_t *scales = ll_encoded_scales(matrix, row);
    unsigned bits = ll_format_bits(matrix->format);
    for (size_t column = first, group = first / matrix->scaling.columns; column < first + count; group++) {
        float scale = ll_load_scale(scales, matrix->scaling.type, group) * matrix->factor;
        for (size_t end = ll_min((group + 1) * matrix->scaling.columns, first + count); column < end;
             column++)
            *to++ = element(elements, matrix->format, bits, column) * scale;
    }
}
