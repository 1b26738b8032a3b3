/* Setting up trials. */
#include "tests/support/trial.h"

#include <math.h>

#include "base/array.h"
#include "base/size.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"
#include "tests/support/trial_scene.h"

enum {
    VOCABULARY = 11
};

ll_op trial_op(const test_rig *rig, ll_family family, uint32_t input_width, uint32_t output_width)
{
    return (ll_op){.family = family,
                   .vocabulary = family == LL_OP_EMBEDDING ? VOCABULARY : 0,
                   .input_width = input_width,
                   .output_width = output_width,
                   .input_format = rig->device.activations,
                   .output_format = rig->device.activations};
}

ll_op trial_head_op(const test_rig *rig, ll_family family, uint32_t heads, uint32_t kv_heads,
                    uint32_t head_dim)
{
    uint32_t width = (heads + 2 * kv_heads) * head_dim;
    ll_op op = trial_op(rig, family, width, family == LL_OP_ATTENTION ? heads * head_dim : width);
    op.heads = heads;
    op.kv_heads = kv_heads;
    op.head_dim = head_dim;
    op.scale = family == LL_OP_ATTENTION ? 1 / sqrtf((float)head_dim) : 0;
    return op;
}

void trial_step(test_rig *rig, uint32_t rows)
{
    const uint32_t block = 0;
    ll_sequence sequence = {.context = 3, .new_tokens = rows, .outputs = true, .blocks = &block};
    rig_step(rig, &(ll_step){.sequences = &sequence, .sequence_count = 1}, sequence.context + rows,
             VOCABULARY);
}

static rig_tensor random_weight(test_rig *rig, const ll_op *op, size_t index)
{
    size_t count = op->head_dim && !op->across_heads ? op->head_dim : ll_op_weight_rows(op);
    if (op->family == LL_OP_EMBEDDING && index == 0)
        return rig_weights(rig, op->weight_formats[0], 1, VOCABULARY, count, 1);
    if (op->family == LL_OP_MATMUL && index == 0)
        return rig_weights(rig, op->weight_formats[0], 1, count, op->input_width, 2 / sqrt(op->input_width));
    if (op->family == LL_OP_EMBEDDING || op->family == LL_OP_ROTARY)
        count *= rig->limits.length;
    return rig_random(rig, op->weight_formats[index], count, 1);
}

double *trial_array(size_t count)
{
    double *want = ll_array(count, sizeof *want);
    REQUIRE(want);
    return want;
}

rig_tensor trial_output(test_rig *rig, const ll_op *op, uint32_t rows)
{
    size_t count = ll_op_rows(op, rows) * op->output_width;
    return op->epilogue == LL_ACCUMULATES ? rig_random(rig, op->output_format, count, 1)
                                          : rig_upload(rig, op->output_format, count, NULL);
}

rig_tensor trial_stale(test_rig *rig, ll_format format, uint64_t bytes)
{
    return rig_random(rig, format, bytes / ll_elements_bytes(format, 1), 60000);
}

void trial_rows(test_rig *rig, const ll_op *op, uint32_t rows, double amplitude)
{
    trial_step(rig, rows);
    size_t width = op->input_width;
    rig_tensor x = rig_random(rig, op->input_format, rows * width, amplitude);
    size_t second_width = op->family == LL_OP_ADD ? width : op->gate_width;
    rig_tensor x2 = rig_random(rig, op->input_format, rows * second_width, amplitude);
    rig_tensor w = random_weight(rig, op, 0);
    rig_tensor w2 = random_weight(rig, op, 1);
    rig_tensor y = ll_op_in_place(op) ? x : trial_output(rig, op, rows);
    rig_launch(rig, (ll_launch){*op, {x.address, x2.address}, {w.address, w2.address}, .output = y.address});

    double *want = trial_array(y.count);
    for (size_t i = 0; i < rows; i++) {
        oracle_row row = {x.values + i * width,
                          x2.count ? x2.values + i * second_width : NULL,
                          w.values,
                          w2.values,
                          rig->batch.tokens[i],
                          rig->batch.positions[i]};
        oracle_apply(op, &row, want + i * op->output_width);
    }
    for (size_t i = 0; op->epilogue == LL_ACCUMULATES && i < y.count; i++)
        want[i] += y.values[i];
    rig_expect(rig, op, y, want);
    free(want);
    rig_clear(rig);
}

/* Writes the step's keys and values, and returns its qkv. */
static rig_tensor write_step(test_rig *rig, const ll_op *op, const trial_scene *scene, rig_tensor history,
                             rig_tensor cache)
{
    rig_tensor qkv = scene_upload(rig, scene, history);
    ll_op write = trial_head_op(rig, LL_OP_CACHE_WRITE, op->heads, op->kv_heads, op->head_dim);
    write.block_size = op->block_size;
    write.cache_format = op->cache_format;
    rig_launch(rig, (ll_launch){write, {qkv.address}, .output = qkv.address, .cache = cache.address});
    return qkv;
}

void trial_attention(test_rig *rig, const ll_op *op, const trial_sequence *sequences)
{
    trial_scene scene;
    scene_make(rig, sequences, op->block_size, &scene);
    rig_tensor cache = trial_stale(rig, op->cache_format, scene.block_count * ll_op_block_bytes(op));
    rig_tensor history = rig_random(rig, op->input_format, (size_t)scene.tokens * op->input_width, 2);
    rig_tensor sinks = rig_random(rig, op->weight_formats[0], op->heads, 3);
    if (scene_step(rig, &scene, true))
        write_step(rig, op, &scene, history, cache);
    scene_step(rig, &scene, false);
    rig_tensor qkv = write_step(rig, op, &scene, history, cache);
    rig_tensor y = trial_output(rig, op, rig->limits.tokens);
    rig_launch(rig,
               (ll_launch){*op, {qkv.address}, {sinks.address}, .output = y.address, .cache = cache.address});

    double *want = trial_array(y.count);
    size_t row = 0;
    for (size_t i = 0; i < scene.count; i++)
        for (size_t token = 0; token < sequences[i].new_tokens; token++)
            oracle_attend(op, history.values + scene.first_rows[i] * op->input_width, sinks.values,
                          sequences[i].context + token, want + row++ * op->output_width);
    rig_expect(rig, op, y, want);
    rig_expect(rig, op, qkv, qkv.values);
    free(want);
    rig_clear(rig);
}
