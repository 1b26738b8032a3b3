/* The launches that a calibration times. */
#include "exec/probes.h"

#include "base/array.h"
#include "base/size.h"

enum {
    BLOCK_SIZE = 16
};

static const struct {
    uint32_t output_width, input_width;
} matrices[] = {{640, 640}, {4608, 1024}, {1024, 2816}, {2304, 2048}, {1280, 768}, {8448, 768}, {768, 3584}};

static const struct {
    uint32_t heads, kv_heads, head_dim;
} geometries[] = {{16, 4, 64}, {10, 10, 64}, {16, 8, 128}, {12, 2, 64}};

static ll_op plain(ll_family family, uint32_t input_width, uint32_t output_width, ll_format weights)
{
    return (ll_op){.family = family,
                   .input_width = input_width,
                   .output_width = output_width,
                   .input_format = LL_F32,
                   .output_format = LL_F32,
                   .weight_formats = {weights},
                   .epsilon = 1e-5F};
}

/* Each number of rows meets five of the matrices, and the formats take turns. */
static ll_probe *list_matmuls(ll_probe *probe)
{
    static const uint32_t rows[] = {1, 1, 2, 3, 4, 6, 9, 13, 16, 20, 36, 75, 150, 300, 600, 1100};
    static const ll_format formats[] = {LL_BF16, LL_F32, LL_BF16, LL_F16};
    for (size_t i = 0; i < 5 * LL_COUNT(rows); i++) {
        size_t shape = i % LL_COUNT(matrices);
        ll_op op = plain(LL_OP_MATMUL, matrices[shape].input_width, matrices[shape].output_width,
                         formats[i % LL_COUNT(formats)]);
        *probe++ = (ll_probe){op, 1, rows[i / 5], 0};
    }
    return probe;
}

static ll_op on_heads(ll_family family, size_t geometry)
{
    ll_op op = plain(family, 0, 0, LL_FORMAT_NONE);
    op.heads = geometries[geometry].heads;
    op.kv_heads = geometries[geometry].kv_heads;
    op.head_dim = geometries[geometry].head_dim;
    op.input_width = (op.heads + 2 * op.kv_heads) * op.head_dim;
    op.output_width = family == LL_OP_ATTENTION ? op.heads * op.head_dim : op.input_width;
    op.block_size = BLOCK_SIZE;
    op.cache_format = LL_F32;
    op.scale = 0.125F;
    return op;
}

static ll_probe *list_attention(ll_probe *probe)
{
    static const struct {
        uint32_t sequences, new_tokens, context;
    } steps[] = {{1, 1, 40}, {1, 1, 300}, {4, 1, 150}, {1, 1, 1500},  {6, 1, 700},
                 {1, 24, 0}, {3, 100, 0}, {1, 400, 0}, {1, 200, 900}, {1, 1100, 0}};
    for (size_t i = 0; i < LL_COUNT(steps); i++) {
        ll_probe step = {on_heads(LL_OP_CACHE_WRITE, i % LL_COUNT(geometries)), steps[i].sequences,
                         steps[i].new_tokens, steps[i].context};
        *probe++ = step;
        for (size_t geometry = 0; geometry < LL_COUNT(geometries); geometry++) {
            step.op = on_heads(LL_OP_ATTENTION, geometry);
            *probe++ = step;
        }
    }
    return probe;
}

static ll_probe *list_elementwise(ll_probe *probe)
{
    for (uint32_t rows = 1; rows <= 1024; rows *= 4) {
        ll_op gated = plain(LL_OP_ACTIVATION, 5632, 2816, LL_FORMAT_NONE);
        gated.gated = true;
        *probe++ = (ll_probe){gated, 1, rows, 0};
        *probe++ = (ll_probe){plain(LL_OP_RMS_NORM, 1024, 1024, LL_BF16), 1, rows, 0};
        *probe++ = (ll_probe){plain(LL_OP_ADD, 1024, 1024, LL_FORMAT_NONE), 1, rows, 0};
    }
    return probe;
}

/* A vocabulary's head streams for so long that it shows the rate apart from the launch. */
static ll_probe *list_heads(ll_probe *probe)
{
    static const uint32_t rows[] = {1, 1, 2, 3, 4, 5, 8, 12};
    for (size_t i = 0; i < LL_COUNT(rows); i++)
        *probe++ = (ll_probe){plain(LL_OP_MATMUL, 1024, 30000, LL_BF16), 1, rows[i], 0};
    return probe;
}

size_t ll_list_probes(ll_probe probes[LL_MOST_PROBES])
{
    return (size_t)(list_heads(list_matmuls(list_attention(list_elementwise(probes)))) - probes);
}

ll_limits ll_probe_limits(const ll_probe *probes, size_t count)
{
    ll_limits limits = {.block_size = BLOCK_SIZE};
    for (const ll_probe *probe = probes; probe < probes + count; probe++) {
        limits.tokens = (uint32_t)ll_max(limits.tokens, ll_mul(probe->sequences, probe->new_tokens));
        limits.sequences = (uint32_t)ll_max(limits.sequences, probe->sequences);
        limits.length = (uint32_t)ll_max(limits.length, probe->context + probe->new_tokens);
    }
    return limits;
}

ll_work ll_probe_work(const ll_probe *probe)
{
    if (probe->op.family != LL_OP_ATTENTION)
        return ll_op_work(&probe->op, probe->sequences * probe->new_tokens);
    ll_attention_span span = {0};
    for (uint32_t i = 0; i < probe->sequences; i++)
        ll_attention_span_add(&span, probe->context, probe->new_tokens, 0);
    return ll_attention_work(
        &probe->op, probe->new_tokens == 1 ? LL_WORK_DECODE_ATTENTION : LL_WORK_PREFILL_ATTENTION, span);
}

uint64_t ll_probe_cold_bytes(const ll_probe *probe)
{
    const ll_op *op = &probe->op;
    if (op->cache_format != LL_FORMAT_NONE)
        return probe->sequences * ll_ceil_div(probe->context + probe->new_tokens, BLOCK_SIZE) *
               ll_op_block_bytes(op);
    if (op->family == LL_OP_MATMUL)
        return ll_matrix_bytes(op->weight_formats[0], op->output_width, op->input_width);
    return ll_matrix_bytes(op->input_format, ll_mul(probe->sequences, probe->new_tokens), op->input_width);
}
