/* A tiny model's forward pass, a token at a time. */
#include "tests/support/tiny_forward.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tests/support/test.h"

enum {
    WIDEST = 3 * TINY_HIDDEN
};

typedef struct vector {
    double at[WIDEST];
} vector;

typedef struct pass {
    const tiny_model *model;
    char prefix[32]; /* of the layer in hand */
    unsigned layer;
    size_t position;
    vector keys[TINY_LAYERS][TINY_LENGTH], values[TINY_LAYERS][TINY_LENGTH];
} pass;

static const tiny_tensor *find(const pass *p, const char *module, const char *kind)
{
    return tiny_model_find(p->model, "%s%s.%s", p->prefix, module, kind);
}

static vector linear(const pass *p, const char *module, vector x, bool transposed)
{
    const tiny_tensor *w = find(p, module, "weight");
    const tiny_tensor *bias = find(p, module, "bias");
    vector y = {{0}};
    for (size_t row = 0; row < w->rows; row++)
        for (size_t column = 0; column < w->columns; column++)
            y.at[transposed ? column : row] +=
                w->values[row * w->columns + column] * x.at[transposed ? row : column];
    for (size_t i = 0; bias && i < bias->rows; i++)
        y.at[i] += bias->values[i];
    return y;
}

/* Each stretch of the gain's width is normalized by itself. With a bias, it is a LayerNorm. */
static vector norm(const pass *p, const char *module, vector x)
{
    const tiny_tensor *gain = find(p, module, "weight");
    const tiny_tensor *bias = find(p, module, "bias");
    for (double *part = x.at; gain && part + gain->rows <= x.at + WIDEST; part += gain->rows) {
        double mean = 0;
        double variance = 0;
        for (size_t i = 0; bias && i < gain->rows; i++)
            mean += part[i] / gain->rows;
        for (size_t i = 0; i < gain->rows; i++)
            variance += (part[i] - mean) * (part[i] - mean) / gain->rows;
        for (size_t i = 0; i < gain->rows; i++)
            part[i] = (part[i] - mean) / sqrt(variance + TINY_EPSILON) * gain->values[i] +
                      (bias ? bias->values[i] : 0);
    }
    return x;
}

static vector rotate(const pass *p, vector x)
{
    size_t half = p->model->head_dim / 2;
    vector y = x;
    for (size_t head = 0; head < TINY_HEADS; head++)
        for (size_t i = 0, at = 2 * half * head; i < half; i++, at++) {
            double angle = (double)p->position * pow(TINY_THETA, -(double)i / (double)half);
            y.at[at] = x.at[at] * cos(angle) - x.at[at + half] * sin(angle);
            y.at[at + half] = x.at[at + half] * cos(angle) + x.at[at] * sin(angle);
        }
    return y;
}

static vector attend(pass *p, vector query, vector key, vector value)
{
    size_t width = p->model->head_dim;
    size_t first =
        p->model->window && p->position >= p->model->window ? p->position + 1 - p->model->window : 0;
    p->keys[p->layer][p->position] = key;
    p->values[p->layer][p->position] = value;
    vector y = {{0}};
    for (size_t head = 0; head < TINY_HEADS; head++) {
        size_t shared = head * p->model->kv_heads / TINY_HEADS * width;
        double total = 0;
        for (size_t seen = first; seen <= p->position; seen++) {
            double score = 0;
            for (size_t i = 0; i < width; i++)
                score +=
                    query.at[head * width + i] * p->keys[p->layer][seen].at[shared + i] / sqrt((double)width);
            total += exp(score);
            for (size_t i = 0; i < width; i++)
                y.at[head * width + i] += exp(score) * p->values[p->layer][seen].at[shared + i];
        }
        for (size_t i = 0; i < width; i++)
            y.at[head * width + i] /= total;
    }
    return y;
}

static vector sum(vector a, vector b)
{
    for (size_t i = 0; i < WIDEST; i++)
        a.at[i] += b.at[i];
    return a;
}

static vector third(vector x, size_t index)
{
    vector y = {{0}};
    memcpy(y.at, x.at + index * TINY_HIDDEN, TINY_HIDDEN * sizeof *y.at);
    return y;
}

static vector gpt2_layer(pass *p, vector x)
{
    vector qkv = linear(p, "attn.c_attn", norm(p, "ln_1", x), true);
    x = sum(x, linear(p, "attn.c_proj", attend(p, third(qkv, 0), third(qkv, 1), third(qkv, 2)), true));
    vector up = linear(p, "mlp.c_fc", norm(p, "ln_2", x), true);
    for (size_t i = 0; i < TINY_INTERMEDIATE; i++)
        up.at[i] *= (1 + tanh(sqrt(2 / M_PI) * (up.at[i] + 0.044715 * pow(up.at[i], 3)))) / 2;
    return sum(x, linear(p, "mlp.c_proj", up, true));
}

static vector llama_layer(pass *p, vector x)
{
    vector h = norm(p, "input_layernorm", x);
    vector query = rotate(p, norm(p, "self_attn.q_norm", linear(p, "self_attn.q_proj", h, false)));
    vector key = rotate(p, norm(p, "self_attn.k_norm", linear(p, "self_attn.k_proj", h, false)));
    x = sum(x, linear(p, "self_attn.o_proj", attend(p, query, key, linear(p, "self_attn.v_proj", h, false)),
                      false));
    h = norm(p, "post_attention_layernorm", x);
    vector gate = linear(p, "mlp.gate_proj", h, false);
    vector up = linear(p, "mlp.up_proj", h, false);
    for (size_t i = 0; i < TINY_INTERMEDIATE; i++)
        up.at[i] *= gate.at[i] / (1 + exp(-gate.at[i]));
    return sum(x, linear(p, "mlp.down_proj", up, false));
}

static vector row_of(const pass *p, const char *table, size_t row)
{
    const tiny_tensor *tensor = find(p, table, "weight");
    vector x = {{0}};
    for (size_t i = 0; tensor && i < TINY_HIDDEN; i++)
        x.at[i] = tensor->values[row * TINY_HIDDEN + i];
    return x;
}

void tiny_forward(const tiny_model *model, const uint32_t *tokens, size_t count, tiny_logits *logits)
{
    pass *p = calloc(1, sizeof *p);
    REQUIRE(p && count <= TINY_LENGTH);
    p->model = model;
    const char *table = model->gpt2 ? "wte" : "model.embed_tokens";
    for (; p->position < count; p->position++) {
        vector x = sum(row_of(p, table, tokens[p->position]), row_of(p, "wpe", p->position));
        for (p->layer = 0; p->layer < TINY_LAYERS; p->layer++) {
            ll_append(p->prefix, sizeof p->prefix, "%s.%u.", model->gpt2 ? "h" : "model.layers", p->layer);
            x = (model->gpt2 ? gpt2_layer : llama_layer)(p, x);
            p->prefix[0] = '\0';
        }
        x = linear(p, model->tied ? table : "lm_head", norm(p, model->gpt2 ? "ln_f" : "model.norm", x),
                   false);
        memcpy(logits[p->position], x.at, sizeof *logits);
    }
    free(p);
}
