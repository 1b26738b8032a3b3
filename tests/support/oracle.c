/* The operations, written from their definitions. */
#include "tests/support/oracle.h"

#include <math.h>
#include <string.h>

#include "ops/half.h"

static void embedding(const ll_op *op, const oracle_row *row, double *y)
{
    size_t width = op->output_width;
    for (size_t i = 0; i < width; i++)
        y[i] = row->w[row->token * width + i] + (row->w2 ? row->w2[row->position * width + i] : 0);
}

void oracle_rms_norm(const ll_op *op, double *y, size_t count, const double *w)
{
    double mean_square = 0;
    for (size_t i = 0; i < count; i++)
        mean_square += y[i] * y[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        y[i] *= (op->gain_offset + w[i]) / sqrt(mean_square + op->epsilon);
}

static void rms_norm(const ll_op *op, const oracle_row *row, double *y)
{
    size_t piece = op->head_dim ? op->head_dim : op->input_width;
    memcpy(y, row->x, op->input_width * sizeof *y);
    for (size_t first = 0; first < op->input_width; first += piece)
        oracle_rms_norm(op, y + first, piece, row->w + (op->across_heads ? first : 0));
}

static void layer_norm(const ll_op *op, const oracle_row *row, double *y)
{
    double mean = 0;
    for (size_t i = 0; i < op->input_width; i++)
        mean += row->x[i] / op->input_width;
    for (size_t i = 0; i < op->input_width; i++)
        y[i] = row->x[i] - mean;
    oracle_rms_norm(op, y, op->input_width, row->w);
    for (size_t i = 0; row->w2 && i < op->input_width; i++)
        y[i] += row->w2[i];
}

static void head_norm(const ll_op *op, const oracle_row *row, double *y)
{
    size_t queries = (size_t)op->heads * op->head_dim;
    memcpy(y, row->x, op->input_width * sizeof *y);
    if (op->across_heads) {
        oracle_rms_norm(op, y, queries, row->w);
        oracle_rms_norm(op, y + queries, (size_t)op->kv_heads * op->head_dim, row->w2);
        return;
    }
    for (size_t head = 0; head < op->heads + op->kv_heads; head++)
        oracle_rms_norm(op, y + head * op->head_dim, op->head_dim, head < op->heads ? row->w : row->w2);
}

double oracle_activate(const ll_op *op, double x, double factor)
{
    double capped = fmin(x, op->limit);
    double results[] = {
        [LL_SILU] = x / (1 + exp(-x)),
        [LL_GELU_TANH] = 0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))),
        [LL_GELU_ERF] = 0.5 * x * erfc(-x / sqrt(2)),
        [LL_RELU] = fmax(x, 0),
        [LL_RELU_SQUARED] = pow(fmax(x, 0), 2),
        [LL_SIGMOID] = 1 / (1 + exp(-x)),
        [LL_CLAMPED_SWIGLU] = capped / (1 + exp(-1.702 * capped)),
    };
    if (op->activation == LL_CLAMPED_SWIGLU)
        factor = fmax(fmin(factor, op->limit), -op->limit) + 1;
    return results[op->activation] * factor;
}

static double product(const ll_op *op, const oracle_row *row, size_t output)
{
    double sum = row->w2 ? row->w2[output] : 0;
    for (size_t k = 0; k < op->input_width; k++)
        sum += row->x[k] * row->w[output * op->input_width + k];
    return sum;
}

static void matmul(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++) {
        y[i] = product(op, row, i);
        if (op->epilogue == LL_GATES)
            y[i] = oracle_activate(op, y[i], product(op, row, op->output_width + i));
    }
}

void oracle_turn(const ll_op *op, double *y, size_t width, const double *table, size_t position)
{
    const double *cosines = table + position * width;
    const double *sines = cosines + width / 2;
    for (size_t i = 0; i < width / 2; i++) {
        double *a = op->interleaved ? &y[2 * i] : &y[i];
        double *b = op->interleaved ? &y[2 * i + 1] : &y[width / 2 + i];
        double turned = *a * cosines[i] - *b * sines[i];
        *b = *a * sines[i] + *b * cosines[i];
        *a = turned;
    }
}

static void rotary(const ll_op *op, const oracle_row *row, double *y)
{
    memcpy(y, row->x, op->input_width * sizeof *y);
    for (size_t head = 0; head < op->heads + op->kv_heads; head++)
        oracle_turn(op, y + head * op->head_dim, op->rotary_dim ? op->rotary_dim : op->head_dim, row->w,
                    row->position);
}

static void activation(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++)
        y[i] = oracle_activate(op, row->x[i], op->gated ? row->x[op->output_width + i] : 1);
}

static void gate(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++)
        y[i] = oracle_activate(op, row->x2[i % op->gate_width], row->x[i]);
}

static double limited(const ll_op *op, double x)
{
    return op->limit > 0 ? op->limit * tanh(x / op->limit) : x;
}

static void scale(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++)
        y[i] = limited(op, op->scale * row->x[i]);
}

static void add(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++)
        y[i] = row->x[i] + row->x2[i];
}

void oracle_apply(const ll_op *op, const oracle_row *row, double *y)
{
    static void (*const definitions[LL_FAMILY_COUNT])(const ll_op *, const oracle_row *, double *) = {
        [LL_OP_EMBEDDING] = embedding,   [LL_OP_RMS_NORM] = rms_norm, [LL_OP_LAYER_NORM] = layer_norm,
        [LL_OP_HEAD_NORM] = head_norm,   [LL_OP_MATMUL] = matmul,     [LL_OP_ROTARY] = rotary,
        [LL_OP_ACTIVATION] = activation, [LL_OP_ADD] = add,           [LL_OP_GATE] = gate,
        [LL_OP_SCALE] = scale,           [LL_OP_EXPERTS] = matmul,
    };
    definitions[op->family](op, row, y);
}

double oracle_cached(const ll_op *op, double value)
{
    if (op->cache_format == LL_F32)
        return value;
    uint16_t element = 0;
    ll_store(&element, op->cache_format, 0, (float)value);
    return ll_load(&element, op->cache_format, 0);
}

/* A double holds the exponential of any score in these tests, so no maximum is subtracted. */
static void attend_head(const ll_op *op, const double *qkv, double sink, size_t position, size_t head,
                        double *y)
{
    const double *query = qkv + position * op->input_width + head * op->head_dim;
    size_t key_column = (op->heads + head / (op->heads / op->kv_heads)) * op->head_dim;
    double total = exp(sink);
    size_t seen = op->chunked ? position % op->window + 1 : op->window;
    memset(y, 0, op->head_dim * sizeof *y);
    for (size_t age = 0; age <= position && (seen == 0 || age < seen); age++) {
        const double *key = qkv + (position - age) * op->input_width + key_column;
        const double *value = key + (size_t)op->kv_heads * op->head_dim;
        double score = 0;
        for (size_t i = 0; i < op->head_dim; i++)
            score += query[i] * oracle_cached(op, key[i]);
        double weight = exp(limited(op, op->scale * score));
        total += weight;
        for (size_t i = 0; i < op->head_dim; i++)
            y[i] += weight * oracle_cached(op, value[i]);
    }
    for (size_t i = 0; i < op->head_dim; i++)
        y[i] /= total;
}

void oracle_attend(const ll_op *op, const double *qkv, const double *sinks, size_t position, double *y)
{
    for (size_t head = 0; head < op->heads; head++)
        attend_head(op, qkv, sinks ? sinks[head] : -INFINITY, position, head, y + head * op->head_dim);
}
