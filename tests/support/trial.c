/* Setting up trials. */
#include "tests/support/trial.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/size.h"
#include "tests/support/oracle.h"
#include "tests/support/test.h"

enum {
    VOCABULARY = 11,
    MOST_BLOCKS = 2048
};

ll_op trial_op(const test_rig *rig, ll_family family, uint32_t input_width, uint32_t output_width)
{
    return (ll_op){.family = family,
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
    size_t count = op->head_dim ? op->head_dim : op->output_width;
    double amplitude = 1;
    if (op->family == LL_OP_EMBEDDING && index == 0) {
        count *= VOCABULARY;
    } else if (op->family == LL_OP_EMBEDDING || op->family == LL_OP_ROTARY) {
        count *= rig->limits.length;
    } else if (op->family == LL_OP_MATMUL && index == 0) {
        count *= op->input_width;
        amplitude = 2 / sqrt(op->input_width);
    }
    return rig_random(rig, op->weight_formats[index], count, amplitude);
}

static double *expected_array(size_t count)
{
    double *want = ll_array(count, sizeof *want);
    REQUIRE(want);
    return want;
}

void trial_rows(test_rig *rig, const ll_op *op, uint32_t rows, double amplitude)
{
    trial_step(rig, rows);
    size_t width = op->input_width;
    rig_tensor x = rig_random(rig, op->input_format, rows * width, amplitude);
    rig_tensor x2 = rig_random(rig, op->input_format, op->family == LL_OP_ADD ? x.count : 0, amplitude);
    rig_tensor w = random_weight(rig, op, 0);
    rig_tensor w2 = random_weight(rig, op, 1);
    rig_tensor y =
        ll_op_in_place(op) ? x : rig_upload(rig, op->output_format, (size_t)rows * op->output_width, NULL);
    rig_launch(rig, (ll_launch){*op, {x.address, x2.address}, {w.address, w2.address}, .output = y.address});

    double *want = expected_array(y.count);
    for (size_t i = 0; i < rows; i++) {
        oracle_row row = {x.values + i * width,
                          x2.count ? x2.values + i * width : NULL,
                          w.values,
                          w2.values,
                          rig->batch.tokens[i],
                          rig->batch.positions[i]};
        oracle_apply(op, &row, want + i * op->output_width);
    }
    rig_expect(rig, op, y, want);
    free(want);
    rig_clear(rig);
}

/* Sequences with their block tables, and all of their qkv rows, one sequence after another. */
typedef struct scene {
    ll_sequence sequences[TRIAL_MOST_SEQUENCES];
    const double *histories[TRIAL_MOST_SEQUENCES];
    uint32_t count;
    uint32_t blocks[MOST_BLOCKS];
    rig_tensor cache;
} scene;

static void set_scene(test_rig *rig, const ll_op *op, const trial_sequence *sequences, scene *s)
{
    uint32_t block_count = 0;
    size_t tokens = 0;
    for (s->count = 0; sequences[s->count].new_tokens > 0; s->count++) {
        trial_sequence next = sequences[s->count];
        s->sequences[s->count] = (ll_sequence){.request = s->count,
                                               .context = next.context,
                                               .new_tokens = next.new_tokens,
                                               .outputs = true,
                                               .blocks = s->blocks + block_count};
        block_count += (uint32_t)ll_ceil_div(next.context + next.new_tokens, op->block_size);
        tokens += next.context + next.new_tokens;
    }
    REQUIRE(block_count <= MOST_BLOCKS);
    for (uint32_t i = 0; i < block_count; i++) {
        uint32_t other = ll_random_between(&rig->random, 0, i);
        s->blocks[i] = s->blocks[other];
        s->blocks[other] = i;
    }
    size_t elements = block_count * ll_op_block_bytes(op) / ll_elements_bytes(op->cache_format, 1);
    s->cache = rig_random(rig, op->cache_format, elements, 60000);
    const double *rows = rig_random(rig, op->input_format, tokens * op->input_width, 2).values;
    for (size_t i = 0; i < s->count; i++) {
        s->histories[i] = rows;
        rows += (size_t)(sequences[i].context + sequences[i].new_tokens) * op->input_width;
    }
}

/* Sets the step, writes its keys and values, and returns its qkv. */
static rig_tensor write_step(test_rig *rig, const ll_op *op, const scene *s, const ll_step *step)
{
    rig_step(rig, step, op->block_size, VOCABULARY);
    size_t width = op->input_width;
    double *rows = expected_array(rig->limits.tokens * width);
    for (size_t i = 0; i < step->sequence_count; i++) {
        const ll_sequence *sequence = &step->sequences[i];
        memcpy(rows + rig->batch.sequences[i].first_row * width,
               s->histories[sequence->request] + sequence->context * width,
               sequence->new_tokens * width * sizeof *rows);
    }
    rig_tensor qkv = rig_upload(rig, op->input_format, rig->limits.tokens * width, rows);
    free(rows);
    ll_op write = trial_head_op(rig, LL_OP_CACHE_WRITE, op->heads, op->kv_heads, op->head_dim);
    write.block_size = op->block_size;
    write.cache_format = op->cache_format;
    rig_launch(rig, (ll_launch){write, {qkv.address}, .output = qkv.address, .cache = s->cache.address});
    return qkv;
}

static void write_contexts(test_rig *rig, const ll_op *op, const scene *s)
{
    ll_sequence earlier[TRIAL_MOST_SEQUENCES];
    ll_step step = {.sequences = earlier};
    for (uint32_t i = 0; i < s->count; i++)
        if (s->sequences[i].context > 0)
            earlier[step.sequence_count++] = (ll_sequence){
                .request = i, .new_tokens = s->sequences[i].context, .blocks = s->sequences[i].blocks};
    if (step.sequence_count > 0)
        write_step(rig, op, s, &step);
}

void trial_attention(test_rig *rig, const ll_op *op, const trial_sequence *sequences)
{
    scene s = {0};
    set_scene(rig, op, sequences, &s);
    write_contexts(rig, op, &s);
    rig_tensor qkv = write_step(rig, op, &s, &(ll_step){.sequences = s.sequences, .sequence_count = s.count});
    rig_tensor y = rig_upload(rig, op->output_format, (size_t)rig->limits.tokens * op->output_width, NULL);
    rig_launch(rig, (ll_launch){*op, {qkv.address}, .output = y.address, .cache = s.cache.address});

    double *want = expected_array(y.count);
    size_t row = 0;
    for (size_t i = 0; i < s.count; i++)
        for (size_t token = 0; token < sequences[i].new_tokens; token++)
            oracle_attend(op, s.histories[i], sequences[i].context + token, want + row++ * op->output_width);
    rig_expect(rig, op, y, want);
    rig_expect(rig, op, qkv, qkv.values);
    free(want);
    rig_clear(rig);
}
