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

static void divide_by_rms(double *y, size_t count, const double *w, double epsilon)
{
    double mean_square = 0;
    for (size_t i = 0; i < count; i++)
        mean_square += y[i] * y[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        y[i] *= w[i] / sqrt(mean_square + epsilon);
}

static void rms_norm(const ll_op *op, const oracle_row *row, double *y)
{
    memcpy(y, row->x, op->input_width * sizeof *y);
    divide_by_rms(y, op->input_width, row->w, op->epsilon);
}

static void layer_norm(const ll_op *op, const oracle_row *row, double *y)
{
    double mean = 0;
    for (size_t i = 0; i < op->input_width; i++)
        mean += row->x[i] / op->input_width;
    for (size_t i = 0; i < op->input_width; i++)
        y[i] = row->x[i] - mean;
    divide_by_rms(y, op->input_width, row->w, op->epsilon);
    for (size_t i = 0; row->w2 && i < op->input_width; i++)
        y[i] += row->w2[i];
}

static void head_norm(const ll_op *op, const oracle_row *row, double *y)
{
    memcpy(y, row->x, op->input_width * sizeof *y);
    for (size_t head = 0; head < op->heads; head++)
        divide_by_rms(y + head * op->head_dim, op->head_dim, row->w, op->epsilon);
    for (size_t key = 0; key < op->kv_heads; key++)
        divide_by_rms(y + (op->heads + key) * op->head_dim, op->head_dim, row->w2, op->epsilon);
}

static void matmul(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++) {
        double sum = row->w2 ? row->w2[i] : 0;
        for (size_t k = 0; k < op->input_width; k++)
            sum += row->x[k] * row->w[i * op->input_width + k];
        y[i] = sum;
    }
}

static void rotary(const ll_op *op, const oracle_row *row, double *y)
{
    size_t half = op->head_dim / 2;
    const double *cosines = row->w + row->position * op->head_dim;
    const double *sines = cosines + half;
    memcpy(y, row->x, op->input_width * sizeof *y);
    for (size_t head = 0; head < op->heads + op->kv_heads; head++) {
        for (size_t i = 0; i < half; i++) {
            size_t at = head * op->head_dim + i;
            y[at] = row->x[at] * cosines[i] - row->x[at + half] * sines[i];
            y[at + half] = row->x[at] * sines[i] + row->x[at + half] * cosines[i];
        }
    }
}

static void activation(const ll_op *op, const oracle_row *row, double *y)
{
    for (size_t i = 0; i < op->output_width; i++) {
        double x = row->x[i];
        double results[] = {
            [LL_SILU] = x / (1 + exp(-x)),
            [LL_GELU_TANH] = 0.5 * x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3)))),
            [LL_GELU_ERF] = 0.5 * x * erfc(-x / sqrt(2)),
            [LL_RELU] = fmax(x, 0),
        };
        y[i] = results[op->activation] * (op->gated ? row->x[op->output_width + i] : 1);
    }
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
        [LL_OP_ACTIVATION] = activation, [LL_OP_ADD] = add,
    };
    definitions[op->family](op, row, y);
}

static double as_cached(const ll_op *op, double value)
{
    if (op->cache_format == LL_F32)
        return value;
    return op->cache_format == LL_F16 ? ll_from_f16(ll_to_f16((float)value))
                                      : ll_from_bf16(ll_to_bf16((float)value));
}

/* A double holds the exponential of any score in these tests, so no maximum is subtracted. */
static void attend_head(const ll_op *op, const double *qkv, size_t position, size_t head, double *y)
{
    const double *query = qkv + position * op->input_width + head * op->head_dim;
    size_t key_column = (op->heads + head / (op->heads / op->kv_heads)) * op->head_dim;
    double total = 0;
    memset(y, 0, op->head_dim * sizeof *y);
    for (size_t age = 0; age <= position && (op->window == 0 || age < op->window); age++) {
        const double *key = qkv + (position - age) * op->input_width + key_column;
        const double *value = key + (size_t)op->kv_heads * op->head_dim;
        double score = 0;
        for (size_t i = 0; i < op->head_dim; i++)
            score += query[i] * as_cached(op, key[i]);
        double weight = exp(op->scale * score);
        total += weight;
        for (size_t i = 0; i < op->head_dim; i++)
            y[i] += weight * as_cached(op, value[i]);
    }
    for (size_t i = 0; i < op->head_dim; i++)
        y[i] /= total;
}

void oracle_attend(const ll_op *op, const double *qkv, size_t position, double *y)
{
    for (size_t head = 0; head < op->heads; head++)
        attend_head(op, qkv, position, head, y + head * op->head_dim);
}
