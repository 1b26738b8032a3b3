/* Bytes and flops of each family. */
#include "ops/work.h"

#include "base/size.h"

static double element_bytes(ll_format format)
{
    return ll_format_bits(format) / 8.0;
}

/* The keys that the first `tokens` queries of a sequence see, in all. */
static uint64_t pairs_before(uint64_t tokens, uint64_t window)
{
    uint64_t growing = ll_min(tokens, window);
    return growing * (growing + 1) / 2 + (tokens - growing) * window;
}

void ll_attention_span_add(ll_attention_span *span, uint32_t context, uint32_t new_tokens, uint32_t window)
{
    uint64_t end = (uint64_t)context + new_tokens;
    uint64_t reach = window ? window : end;
    span->rows += new_tokens;
    span->keys += ll_min(context, reach - 1) + new_tokens;
    span->pairs += pairs_before(end, reach) - pairs_before(context, reach);
}

ll_work ll_attention_work(const ll_op *op, ll_work_class kind, ll_attention_span span)
{
    double width = (double)op->heads * op->head_dim;
    double cached = 2.0 * op->kv_heads * op->head_dim * element_bytes(op->cache_format);
    double queries_and_outputs = 2 * width * element_bytes(op->output_format);
    return (ll_work){
        .kind = kind,
        .bytes = (double)span.keys * cached + (double)span.rows * queries_and_outputs,
        .flops = 4 * width * (double)span.pairs,
        .arithmetic = op->input_format,
    };
}

/* Formats with matrix units of their own compute in that format. The rest are widened first. */
static ll_format matmul_arithmetic(const ll_op *op)
{
    ll_format weights = op->weight_formats[0];
    if (weights == LL_FP8 || weights == LL_FP8_BLOCK)
        return LL_FP8;
    return weights == LL_NVFP4 ? LL_NVFP4 : op->input_format;
}

ll_work ll_op_work(const ll_op *op, uint32_t rows)
{
    double inputs = (double)rows * op->input_width;
    double read = inputs * element_bytes(op->input_format);
    double written = (double)rows * op->output_width * element_bytes(op->output_format);
    double others = op->ranks ? (op->ranks - 1.0) / op->ranks : 0;
    ll_work work = {LL_WORK_ELEMENTWISE, read + written, inputs, LL_F32, op->ranks};
    switch (op->family) {
    case LL_OP_MATMUL:
        work.kind = rows <= LL_NARROW_ROWS ? LL_WORK_NARROW_MATMUL : LL_WORK_WIDE_MATMUL;
        work.bytes += (double)ll_matrix_bytes(op->weight_formats[0], op->output_width, op->input_width);
        work.flops = 2 * inputs * op->output_width;
        work.arithmetic = matmul_arithmetic(op);
        break;
    case LL_OP_EMBEDDING:
        work.bytes += (double)rows * op->output_width * element_bytes(op->weight_formats[0]);
        break;
    case LL_OP_CACHE_WRITE:
        work.kind = LL_WORK_CACHE_WRITE;
        work.flops = 2.0 * rows * op->kv_heads * op->head_dim;
        work.bytes = work.flops * (element_bytes(op->input_format) + element_bytes(op->cache_format));
        break;
    case LL_OP_ACTIVATION:
        work.kind = LL_WORK_ACTIVATION;
        work.flops = (double)rows * op->output_width;
        break;
    case LL_OP_ADD:
        work.bytes += read;
        break;
    case LL_OP_ALL_REDUCE: /* a ring sends the others' shares twice: to reduce them, then to gather them */
        return (ll_work){LL_WORK_COLLECTIVE, 2 * others * written, 0, LL_F32, op->ranks};
    case LL_OP_ALL_GATHER:
        return (ll_work){LL_WORK_COLLECTIVE, others * written, 0, LL_F32, op->ranks};
    default:
        break;
    }
    return work;
}
