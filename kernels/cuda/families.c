/* The table of kernels, and what each of them refuses. */
#include "kernels/cuda/families.h"

#include "base/array.h"

/* What an operation may ask for beyond its family's plain form. */
enum {
    FAN_OUT = 1 << 0,
    LIMIT = 1 << 1,
    GAIN_OFFSET = 1 << 2,
    NORM_PIECES = 1 << 3,
    ACROSS_HEADS = 1 << 4,
    PARTIAL_ROTARY = 1 << 5,
    INTERLEAVED = 1 << 6,
    SINKS = 1 << 7,
    CHUNKED = 1 << 8,
    RARE_ACTIVATION = 1 << 9,
    FP8_WEIGHTS = 1 << 10
};

#define TABULATE(family, kernel, variants) [family] = {kernel, variants},

static const struct {
    ll_cuda_kernel *queue;
    unsigned variants;
} kernels[LL_FAMILY_COUNT] = {LL_CUDA_KERNELS(TABULATE)};

static ll_status lacks(const ll_op *op, const char *kind, const char *what, ll_error *error)
{
    return LL_REFUSE(error, "the cuda backend has no %s kernel for %s %s", ll_family_name(op->family), kind,
                     what);
}

static ll_status supports_variants(const ll_op *op, ll_error *error)
{
    const struct {
        unsigned variant;
        bool asked;
        const char *kind, *what;
    } variants[] = {
        {FAN_OUT, op->fan_out > 1, "several", "rows a token"},
        {LIMIT, op->limit != 0, "capped", "values"},
        {GAIN_OFFSET, op->gain_offset != 0, "offset", "gains"},
        {NORM_PIECES, op->family == LL_OP_RMS_NORM && op->head_dim, "piecewise", "rows"},
        {ACROSS_HEADS, op->across_heads, "joined", "heads"},
        {PARTIAL_ROTARY, op->family == LL_OP_ROTARY && op->rotary_dim && op->rotary_dim != op->head_dim,
         "partly turned", "heads"},
        {INTERLEAVED, op->interleaved, "interleaved", "pairs"},
        {SINKS, op->family == LL_OP_ATTENTION && op->weight_formats[0], "learned", "sinks"},
        {CHUNKED, op->chunked, "chunked", "windows"},
        {RARE_ACTIVATION, op->activation > LL_RELU, "this", "function"},
        {FP8_WEIGHTS, op->weight_formats[0] == LL_FP8, "fp8", "weights"},
    };
    for (size_t i = 0; i < LL_COUNT(variants); i++)
        if (variants[i].asked && !(kernels[op->family].variants & variants[i].variant))
            return lacks(op, variants[i].kind, variants[i].what, error);
    return LL_OK;
}

static ll_status supports_formats(const ll_op *op, ll_error *error)
{
    bool is_fp8 = op->weight_formats[0] == LL_FP8;
    const struct {
        ll_format format;
        const char *what;
    } floats[] = {{op->input_format, "activations"},
                  {op->output_format, "activations"},
                  {is_fp8 ? LL_FORMAT_NONE : op->weight_formats[0], "weights"},
                  {op->weight_formats[1], "weights"},
                  {op->cache_format, "caches"}};
    for (size_t i = 0; i < LL_COUNT(floats); i++)
        if (floats[i].format != LL_FORMAT_NONE && !ll_format_is_float(floats[i].format))
            return lacks(op, ll_format_name(floats[i].format), floats[i].what, error);
    /* The scales follow the elements, and must be aligned there. */
    if (is_fp8 && op->input_width % sizeof(float) != 0)
        return lacks(op, "fp8", "rows whose length is not a multiple of 4", error);
    return LL_OK;
}

ll_status ll_cuda_supports(const ll_op *op, ll_error *error)
{
    const char *name = ll_family_name(op->family);
    if (op->family == LL_OP_INPUT)
        return LL_OK;
    if (!kernels[op->family].queue)
        return LL_REFUSE(error, "the cuda backend has no %s kernel", name);
    if (op->head_dim > LL_MOST_HEAD_DIM)
        return LL_REFUSE(error, "the cuda backend has no %s kernel for heads of %u: the most is %d", name,
                         op->head_dim, LL_MOST_HEAD_DIM);
    LL_TRY(supports_variants(op, error));
    return supports_formats(op, error);
}

ll_status ll_cuda_enqueue(const ll_cuda_queue *queue, const ll_dispatch *dispatch, ll_error *error)
{
    for (size_t i = 0; i < dispatch->launch_count; i++) {
        const ll_launch *launch = &dispatch->launches[i];
        ll_family family = launch->op.family;
        ll_cuda_job job = {launch, dispatch, ll_rows_of(dispatch->rows, launch->op.extent), queue};
        if (family != LL_OP_INPUT && job.rows > 0)
            LL_TRY(ll_error_within(kernels[family].queue(&job, error), error, "%s", ll_family_name(family)));
    }
    return LL_OK;
}
