/* Each row of a table becomes the operation that a plan would hold, and so has the work that a plan's has. */
#include "sim/cost/kernel_table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/csv.h"
#include "base/number.h"
#include "base/size.h"
#include "ops/routing.h"
#include "sim/cost/library.h"
#include "sim/cost/roofline.h"

/* Loads drawn from a power law with an exponent near 1 vary by about their mean. */
#define POWER_LAW_SKEW 1.0
#define LONGEST_NS UINT64_C(1000000000000)

enum {
    MOST_ROWS = 1000000,
    MOST_SIZE = 1 << 24
};

enum {
    M,
    N,
    K,
    BATCH,
    TOKENS,
    CONTEXT,
    HEADS,
    KV_HEADS,
    HEAD_DIM,
    WINDOW,
    EXPERTS,
    TOP_K,
    TP,
    EP,
    RANKS,
    BYTES,
    SIZE_COUNT,
    OP = SIZE_COUNT,
    FORMAT,
    VARIANT,
    LATENCY,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {
    "m",       "n",     "k",  "batch", "tokens", "context", "heads", "kv_heads", "head_dim", "window",
    "experts", "top_k", "tp", "ep",    "ranks",  "bytes",   "op",    "format",   "variant",  "latency_us"};

typedef struct row {
    const ll_device *device;
    uint32_t size[SIZE_COUNT];
    ll_format format;
    char variant[32]; /* in lower case */
    ll_family family;
    double ns;
} row;

static ll_op in_bf16(const row *r)
{
    return (ll_op){.family = r->family, .input_format = LL_BF16, .output_format = LL_BF16};
}

static ll_op with_weights(const row *r, uint32_t output_width, uint32_t input_width)
{
    ll_op op = in_bf16(r);
    op.output_width = output_width;
    op.input_width = input_width;
    op.weight_formats[0] = r->format;
    op.narrow_inputs = r->format != LL_INT4 && !strstr(r->variant, "weight-only");
    return op;
}

static ll_work_sample sample_of(const row *r, const ll_op *op, ll_work work)
{
    return (ll_work_sample){ll_library_work(r->device, op, work), r->ns};
}

static ll_work_sample gemm(const row *r)
{
    ll_op op = with_weights(r, r->size[N], r->size[K]);
    return sample_of(r, &op, ll_op_work(&op, r->size[M]));
}

static ll_expert_load routed_load(const row *r, const ll_op *op)
{
    uint64_t active = 0;
    double rows = ceil((double)r->size[TOKENS] * op->top / r->size[EP]);
    if (ll_starts_with(r->variant, "balanced"))
        return (ll_expert_load){fmin(rows, op->own_experts), rows};
    if (ll_starts_with(r->variant, "active_") && ll_parse_whole(r->variant + strlen("active_"), &active))
        return (ll_expert_load){fmin((double)active, op->own_experts), rows};
    return ll_routed_load(op, r->size[TOKENS], ll_starts_with(r->variant, "power_law") ? POWER_LAW_SKEW : 0);
}

/* A row times both projections, which a plan holds as two nodes. So the sample is their mean. */
static ll_work_sample moe(const row *r)
{
    uint32_t width = (uint32_t)ll_ceil_div(r->size[N], r->size[TP]);
    ll_op projections[2] = {with_weights(r, 2 * width, r->size[K]), with_weights(r, r->size[K], width)};
    ll_work mean = {.arithmetic = LL_BF16};
    for (ll_op *op = projections; op < projections + 2; op++) {
        op->topology = LL_TOPOLOGY_HYBRID;
        op->spreads = op == projections;
        op->experts = r->size[EXPERTS];
        op->own_experts = (uint32_t)ll_ceil_div(op->experts, r->size[EP]);
        op->fan_out = op->top = r->size[TOP_K];
        ll_work work = ll_experts_work(op, r->size[TOKENS], routed_load(r, op));
        mean.bytes += work.bytes / 2;
        mean.flops += work.flops / 2;
        mean.depth += work.depth / 2;
        mean.elements += work.elements / 2;
    }
    ll_work_sample sample = sample_of(r, projections, mean);
    if (r->format == LL_MXFP4 && !strstr(r->variant, "+a8"))
        sample.work.arithmetic = LL_BF16;
    sample.ns /= 2;
    return sample;
}

/* A row without `tokens` decodes. */
static ll_work_sample over_batch(const row *r, const ll_op *op)
{
    uint64_t batch = r->size[BATCH];
    uint32_t tokens = r->size[TOKENS];
    ll_attention_span one = {0};
    ll_attention_span_add(&one, tokens || !r->size[CONTEXT] ? 0 : r->size[CONTEXT] - 1, tokens ? tokens : 1,
                          r->size[WINDOW]);
    ll_attention_span span = {batch * one.rows, batch * one.keys, ll_mul(batch, one.pairs), batch};
    ll_work_class kind = tokens ? LL_WORK_PREFILL_ATTENTION : LL_WORK_DECODE_ATTENTION;
    return sample_of(r, op, ll_attention_work(op, kind, span));
}

static ll_op with_heads(const row *r)
{
    ll_op op = in_bf16(r);
    op.heads = r->size[HEADS];
    op.kv_heads = r->size[KV_HEADS];
    op.value_dim = op.head_dim = r->size[HEAD_DIM];
    op.cache_format = r->format;
    return op;
}

static ll_work_sample attention(const row *r)
{
    ll_op op = with_heads(r);
    return over_batch(r, &op);
}

/* In DeepSeek's geometry. */
static ll_work_sample mla(const row *r)
{
    ll_op op = with_heads(r);
    op.head_dim = op.value_dim = 128;
    op.rotary_dim = 64;
    op.latent_dim = 512;
    if (r->size[TOKENS] && !strstr(r->variant, "absorbed"))
        op = ll_library_prefill_op(&op);
    return over_batch(r, &op);
}

static ll_work_sample gdn(const row *r)
{
    ll_op op = with_heads(r);
    op.output_width = op.input_width = (op.heads + 2 * op.kv_heads) * op.head_dim;
    if (strstr(r->variant, "conv")) {
        op.family = LL_OP_CONVOLUTION;
        op.taps = 4;
    } else {
        op.output_width = op.heads * op.head_dim;
        op.cache_format = LL_F32;
    }
    return over_batch(r, &op);
}

/* As one row of bytes. */
static ll_work_sample collective(const row *r)
{
    ll_op op = {.family = r->family,
                .output_width = r->size[BYTES],
                .output_format = LL_INT8,
                .ranks = r->size[RANKS]};
    ll_work work = ll_op_work(&op, 1);
    return strstr(r->variant, "nccl") ? (ll_work_sample){work, r->ns} : sample_of(r, &op, work);
}

#define BIT(column) (1U << (column))
#define OPTIONAL_SIZES (BIT(WINDOW) | BIT(TP) | BIT(EP))
#define ALL_HEADS (BIT(BATCH) | BIT(HEADS) | BIT(KV_HEADS) | BIT(HEAD_DIM))

static const struct {
    const char *name;
    ll_work_sample (*sample)(const row *r);
    ll_family family;
    unsigned sizes; /* that it reads */
} kinds[] = {
    {"gemm", gemm, LL_OP_MATMUL, BIT(M) | BIT(N) | BIT(K)},
    {"moe", moe, LL_OP_EXPERTS,
     BIT(TOKENS) | BIT(N) | BIT(K) | BIT(EXPERTS) | BIT(TOP_K) | BIT(TP) | BIT(EP)},
    {"attention_prefill", attention, LL_OP_ATTENTION, ALL_HEADS | BIT(TOKENS) | BIT(WINDOW)},
    {"attention_decode", attention, LL_OP_ATTENTION, ALL_HEADS | BIT(CONTEXT) | BIT(WINDOW)},
    {"mla_prefill", mla, LL_OP_LATENT_ATTENTION, BIT(BATCH) | BIT(HEADS) | BIT(TOKENS)},
    {"mla_decode", mla, LL_OP_LATENT_ATTENTION, BIT(BATCH) | BIT(HEADS) | BIT(CONTEXT)},
    {"gdn_prefill", gdn, LL_OP_DELTA_RULE, ALL_HEADS | BIT(TOKENS)},
    {"gdn_decode", gdn, LL_OP_DELTA_RULE, ALL_HEADS},
    {"all_reduce", collective, LL_OP_ALL_REDUCE, BIT(RANKS) | BIT(BYTES)},
    {"all_gather", collective, LL_OP_ALL_GATHER, BIT(RANKS) | BIT(BYTES)},
    {"reduce_scatter", collective, LL_OP_ALL_GATHER, BIT(RANKS) | BIT(BYTES)},
    {"all_to_all", collective, LL_OP_ALL_GATHER, BIT(RANKS) | BIT(BYTES)},
};

typedef struct reader {
    ll_csv *csv;
    size_t columns[COLUMN_COUNT];
} reader;

static ll_status read_sizes(const reader *from, unsigned sizes, row *r, ll_error *error)
{
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        if (!(sizes & BIT(i)))
            continue;
        uint64_t size = i == WINDOW ? 0 : 1;
        if (ll_csv_text(from->csv, from->columns[i])[0])
            LL_TRY(ll_csv_number(from->csv, from->columns[i],
                                 (ll_fixed_point){0, i == BYTES ? UINT32_MAX : MOST_SIZE}, &size, error));
        else if (!(OPTIONAL_SIZES & BIT(i)))
            size = 0;
        if (size == 0 && i != WINDOW)
            return ll_csv_at_row(LL_REFUSE(error, "%s is missing or 0", column_names[i]), from->csv, error);
        r->size[i] = (uint32_t)size;
    }
    return LL_OK;
}

static ll_status read_names(const reader *from, size_t *kind, row *r, ll_error *error)
{
    size_t format = 0;
    LL_TRY(ll_name_find(LL_NAMES(kinds), "op", ll_csv_text(from->csv, from->columns[OP]), kind, error));
    LL_TRY(ll_name_find(ll_format_names(), "format", ll_csv_text(from->csv, from->columns[FORMAT]), &format,
                        error));
    r->format = (ll_format)format;
    r->family = kinds[*kind].family;
    ll_copy(r->variant, sizeof r->variant, ll_csv_text(from->csv, from->columns[VARIANT]));
    for (char *c = r->variant; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return LL_OK;
}

static ll_status check(const row *r, ll_error *error)
{
    if (r->ns == 0)
        return LL_REFUSE(error, "latency_us is 0");
    if (r->size[TOP_K] > r->size[EXPERTS] || r->size[EP] > r->size[EXPERTS])
        return LL_REFUSE(error, "top_k or ep is more than the %u experts", r->size[EXPERTS]);
    if (r->size[RANKS] && ll_link_bytes_per_s(r->device, r->size[RANKS]) < 1)
        return LL_REFUSE(error, "%s has no links between %u GPUs", r->device->name, r->size[RANKS]);
    return LL_OK;
}

static ll_status read_row(const reader *from, const ll_device *device, ll_kernel_table *table,
                          ll_error *error)
{
    row r = {.device = device};
    size_t kind = 0;
    uint64_t ns = 0;
    LL_TRY(ll_csv_at_row(read_names(from, &kind, &r, error), from->csv, error));
    LL_TRY(read_sizes(from, kinds[kind].sizes, &r, error));
    LL_TRY(ll_csv_number(from->csv, from->columns[LATENCY], (ll_fixed_point){3, LONGEST_NS}, &ns, error));
    r.ns = (double)ns;
    LL_TRY(ll_csv_at_row(check(&r, error), from->csv, error));
    if (strstr(r.variant, "eager")) {
        table->left_out++;
        return LL_OK;
    }
    if (table->count == MOST_ROWS)
        return ll_csv_at_row(LL_REFUSE(error, "a table holds at most %d rows", MOST_ROWS), from->csv, error);
    if (!LL_RESERVE(table->samples, table->capacity, table->count + 1))
        return LL_NO_MEMORY(error);
    table->samples[table->count++] = kinds[kind].sample(&r);
    return LL_OK;
}

bool ll_is_kernel_table(ll_names header)
{
    return ll_column_among(header, column_names[OP]) != LL_NO_COLUMN &&
           ll_column_among(header, column_names[FORMAT]) != LL_NO_COLUMN &&
           ll_column_among(header, column_names[LATENCY]) != LL_NO_COLUMN;
}

ll_status ll_kernel_table_read(ll_csv *csv, const ll_device *device, ll_kernel_table *table, ll_error *error)
{
    reader from = {.csv = csv};
    *table = (ll_kernel_table){0};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        LL_TRY(ll_csv_column(csv, column_names[i], &from.columns[i], error));
    for (;;) {
        bool more = false;
        LL_TRY(ll_csv_next(csv, &more, error));
        if (!more)
            return LL_OK;
        LL_TRY(read_row(&from, device, table, error));
    }
}
