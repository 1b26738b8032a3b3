/* Choosing among the executor's layouts. */
#include "planner/models/repacking.h"

#include "base/size.h"

enum {
    BLOCK_ROWS = 128 /* formats are compared over so many rows, which are whole groups in each */
};

ll_format ll_repacked_format(const ll_scheme *scheme, uint64_t columns, const ll_checkpoint *checkpoint,
                             const ll_stored_tensor *elements)
{
    /* A file that is mostly in a format of ours has a few tensors in others, which are widened. */
    if (checkpoint->gguf && elements && !elements->format)
        return ll_same_name(checkpoint->main_dtype, ll_format_name(checkpoint->main_format)) ? LL_Q8_0
                                                                                             : LL_FORMAT_NONE;
    if (checkpoint->gguf)
        return scheme->format;
    if (scheme->zero_bits || scheme->column_bytes || scheme->bits != ll_format_bits(scheme->format))
        return LL_FORMAT_NONE;
    uint64_t group = scheme->block_columns;
    if (group == 0 || group >= columns || group % ll_format_scaling(scheme->format, columns).columns == 0)
        return scheme->format;
    if (group % ll_format_scaling(LL_Q4_0, columns).columns != 0)
        return LL_FORMAT_NONE;
    return scheme->format == LL_INT4 ? LL_Q4_0 : scheme->format == LL_INT8 ? LL_Q8_0 : LL_FORMAT_NONE;
}

bool ll_starts_on_blocks(const ll_weight *weight, const ll_weight_part *part)
{
    uint64_t edges = part->pick.first | part->pick.run | part->pick.stride;
    for (const ll_weight_part *above = weight->parts; above < part; above++)
        edges |= above->rows;
    return edges % ll_format_scaling(part->format, weight->columns).rows == 0;
}

void ll_repack(ll_weight *weight)
{
    uint64_t rows = 0;
    for (const ll_weight_part *part = weight->parts; part < weight->parts + weight->part_count; part++) {
        rows += part->rows;
        if (ll_matrix_bytes(part->format, BLOCK_ROWS, weight->columns) >
            ll_matrix_bytes(weight->format, BLOCK_ROWS, weight->columns))
            weight->format = part->format;
    }
    weight->derived_bytes = ll_surplus(
        ll_mul(weight->copies, ll_matrix_bytes(weight->format, rows, weight->columns)), weight->bytes);
}
