/* Telling a stored matrix's encoding from its tensors' names, types and sizes, and reading its rows. */
#include "exec/weights/stored_matrix.h"

#include <stdio.h>

#include "base/array.h"
#include "base/size.h"
#include "base/text.h"

enum {
    BLOCK = 128 /* the side of a square of fp8 that shares a scale */
};

/* The first of the module's tensors that has one of these endings, or NULL. */
static const ll_stored_tensor *beside(const ll_checkpoint *checkpoint, const ll_stored_tensor *elements,
                                      const char *const *endings)
{
    const char *end = strrchr(elements->name, ll_ends_with(elements->name, "_blocks") ? '_' : '.');
    const ll_stored_tensor *found = NULL;
    for (; !found && *endings; endings++) {
        char name[256];
        snprintf(name, sizeof name, "%.*s%s", end ? (int)(end - elements->name) : 0, elements->name,
                 *endings);
        found = ll_checkpoint_find(checkpoint, name);
    }
    return found;
}

#define BESIDE(...) beside(checkpoint, elements, (const char *const[]){__VA_ARGS__, NULL})

static bool has_dtype(const ll_stored_tensor *tensor, const char *dtype)
{
    return strcmp(tensor->dtype, dtype) == 0;
}

static ll_format format_of(const ll_stored_matrix *m)
{
    static const struct {
        const char *dtype;
        ll_format format;
    } known[] = {{"F8_E4M3", LL_FP8}, {"I8", LL_INT8}, {"I32", LL_INT8}, {"I32", LL_INT4}, {"U8", LL_NVFP4}};
    for (size_t i = 0; i < LL_COUNT(known); i++)
        if (has_dtype(m->rows.tensor, known[i].dtype) &&
            ll_elements_bytes(known[i].format, m->columns) == m->rows.row_bytes)
            return known[i].format == LL_NVFP4 && !has_dtype(m->scales, "F8_E4M3") ? LL_MXFP4
                                                                                   : known[i].format;
    return LL_FORMAT_NONE;
}

static uint64_t scale_bytes(const ll_stored_tensor *scales)
{
    bool is_byte = has_dtype(scales, "F8_E4M3") || has_dtype(scales, "U8") || has_dtype(scales, "F8_E8M0");
    return is_byte ? 1 : ll_elements_bytes(scales->format, 1);
}

/* There is one scale, one for each block, or some for each row. False if their number is none of those. */
static bool find_groups(ll_stored_matrix *m, uint64_t rows, uint64_t count)
{
    ll_scaling *s = &m->scaling;
    if (count == 1) {
        s->rows = rows;
        s->columns = m->columns;
    } else if (m->format == LL_FP8 && count == ll_ceil_div(rows, BLOCK) * ll_ceil_div(m->columns, BLOCK)) {
        s->rows = s->columns = BLOCK;
    } else if (count > 0 && count % rows == 0 && m->columns % (count / rows) == 0) {
        s->columns = m->columns / (count / rows);
    } else {
        return false;
    }
    s->groups_per_row = ll_ceil_div(m->columns, s->columns);
    return true;
}

static ll_status find_scales(const ll_checkpoint *checkpoint, const ll_weight_part *part, uint32_t copy,
                             ll_stored_matrix *m, ll_error *error)
{
    const ll_stored_tensor *elements = m->rows.tensor;
    if (BESIDE(".qzeros", ".weight_zero_point", ".g_idx", ".weight_g_idx", ".pre_quant_scale"))
        return LL_REFUSE(error, "%s has zero points or reordered columns, which are not executed",
                         elements->name);
    m->scales = BESIDE(".weight_scale", ".weight_scale_inv", ".scale", "_scales");
    m->factor = BESIDE(".weight_scale_2");
    m->divisor = BESIDE(".weight_global_scale");
    uint64_t copies = part->stacked ? elements->shape[0] : 1;
    m->format = m->scales ? format_of(m) : LL_FORMAT_NONE;
    /* Only gpt-oss is known to stack quantized experts with each row whole. */
    bool known = m->format && scale_bytes(m->scales) &&
                 part->stacked == ll_ends_with(elements->name, "_blocks") && elements->rank >= 2 &&
                 elements->shape[part->stacked] == part->module_rows;
    if (!known || !find_groups(m, part->module_rows, m->scales->bytes / scale_bytes(m->scales) / copies))
        return LL_REFUSE(error, "%s is %s in a layout that is not executed", elements->name, elements->dtype);
    m->scales_start = part->stacked ? copy * (m->scales->bytes / copies) : 0;
    return LL_OK;
}

ll_status ll_stored_matrix_of(const ll_checkpoint *checkpoint, const ll_stored_tensor *elements,
                              const ll_weight_part *part, uint32_t copy, ll_stored_matrix *matrix,
                              ll_error *error)
{
    *matrix = (ll_stored_matrix){ll_stored_rows_of(elements, part, copy), part->module_columns,
                                 elements->format, .scaling = {LL_SCALE_F32, sizeof(float), .rows = 1}};
    if (ll_ends_with(elements->name, ".weight_key"))
        return LL_REFUSE(error, "llama.cpp has cut its kv_b_proj in two, and that is not executed");
    if (elements->paired_rows &&
        (elements->paired_rows % 2 != 0 || part->module_rows % elements->paired_rows != 0))
        return LL_REFUSE(error, "the rows of %s are not whole heads", elements->name);
    if (ll_format_is_float(elements->format) &&
        (checkpoint->gguf || !ll_ends_with(elements->name, ".weight") || !BESIDE(".weight_scale")))
        return LL_OK;
    if (!checkpoint->gguf)
        return find_scales(checkpoint, part, copy, matrix, error);
    matrix->blocks = ll_ggml_blocks_of(elements->dtype);
    if (!matrix->blocks || matrix->columns % matrix->blocks->weights != 0)
        return LL_REFUSE(error, "%s is %s, and only F32, F16, BF16, Q8_0, Q4_0 and MXFP4 are executed",
                         elements->name, elements->dtype);
    matrix->format = matrix->blocks->format;
    matrix->scaling.columns = matrix->blocks->weights;
    matrix->scaling.groups_per_row = matrix->columns / matrix->blocks->weights;
    return LL_OK;
}

/* Formats that differ only in their groups give the same. */
static ll_format elements_of(ll_format format)
{
    return format == LL_FP8_BLOCK ? LL_FP8
           : format == LL_Q8_0    ? LL_INT8
           : format == LL_Q4_0    ? LL_INT4
                                  : format;
}

bool ll_stored_matrix_fits(const ll_stored_matrix *matrix, ll_format format, uint64_t first_row,
                           uint64_t columns)
{
    ll_scaling wanted = ll_format_scaling(format, columns);
    ll_row_pick pick = matrix->rows.pick;
    bool has_one_scale = matrix->scales && matrix->scales->bytes == scale_bytes(matrix->scales);
    bool rows_fit = has_one_scale || matrix->scaling.rows % wanted.rows == 0;
    return !ll_format_is_float(format) && elements_of(matrix->format) == elements_of(format) &&
           (matrix->scaling.columns >= columns || matrix->scaling.columns % wanted.columns == 0) &&
           rows_fit && (first_row | pick.first | pick.run | pick.stride) % wanted.rows == 0;
}

static float load_scale(const ll_stored_tensor *scales, bool is_e4m3, const void *bytes, size_t index)
{
    if (scales->format)
        return ll_load(bytes, scales->format, index);
    return ll_load_scale(bytes, is_e4m3 ? LL_SCALE_E4M3 : LL_SCALE_E8M0, index);
}

ll_status ll_stored_matrix_factor(ll_stored_file *file, const ll_stored_matrix *matrix, float *factor,
                                  ll_error *error)
{
    const ll_stored_tensor *tensor = matrix->factor ? matrix->factor : matrix->divisor;
    *factor = 1;
    if (tensor && (tensor->format != LL_F32 || tensor->bytes != sizeof *factor))
        return LL_REFUSE(error, "%s: %s is not one F32", tensor->path, tensor->name);
    if (tensor)
        LL_TRY(ll_stored_read(file, tensor, 0, sizeof *factor, factor, error));
    *factor = matrix->factor ? *factor : 1 / *factor;
    return LL_OK;
}

ll_status ll_stored_matrix_row(ll_stored_file *file, const ll_stored_matrix *matrix, uint32_t index,
                               float *scratch, ll_encoded *row, ll_error *error)
{
    const ll_ggml_blocks *blocks = matrix->blocks;
    size_t groups = matrix->scaling.groups_per_row;
    uint8_t *elements = (uint8_t *)scratch;
    uint8_t *raw = (uint8_t *)(scratch + matrix->columns);
    float *scales = scratch + 2 * matrix->columns;
    *row =
        (ll_encoded){matrix->format, matrix->scaling, 1, matrix->columns, 0, elements, (uint8_t *)scales, 1};
    LL_TRY(ll_stored_rows_read(file, &matrix->rows, index, 1, blocks ? raw : elements, error));
    if (blocks) {
        size_t step = ll_elements_bytes(blocks->format, blocks->weights);
        for (size_t i = 0; i < groups; i++)
            scales[i] = blocks->unpack(raw + i * blocks->bytes, elements + i * step);
        return LL_OK;
    }
    /* Bytes that are packed in words have 128 added. */
    if (matrix->format == LL_INT8 && has_dtype(matrix->rows.tensor, "I32"))
        for (size_t i = 0; i < matrix->columns; i++)
            elements[i] ^= 0x80;
    uint64_t bytes = groups * scale_bytes(matrix->scales);
    uint64_t start =
        matrix->scales_start + ll_picked_row(matrix->rows.pick, index) / matrix->scaling.rows * bytes;
    bool is_e4m3 = has_dtype(matrix->scales, "F8_E4M3");
    LL_TRY(ll_stored_read(file, matrix->scales, start, bytes, raw, error));
    for (size_t i = 0; i < groups; i++)
        scales[i] = load_scale(matrix->scales, is_e4m3, raw, i);
    return LL_OK;
}
