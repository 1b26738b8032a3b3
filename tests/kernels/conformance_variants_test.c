/* The variants of the common operations that some families need, and the fused products. */
#include "base/array.h"
#include "tests/support/devices.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static const uint32_t widths[] = {1, 7, 16, 33, 301};

ON_EVERY_DEVICE(norms_take_an_offset_and_work_in_pieces)
{
    for (size_t i = 0; i < 2 * LL_COUNT(widths); i++) {
        uint32_t piece = widths[i / 2];
        ll_op op = trial_op(rig, LL_OP_RMS_NORM, 3 * piece, 3 * piece);
        op.epsilon = 0.01F;
        op.gain_offset = 1;
        op.weight_formats[0] = LL_BF16;
        trial_rows(rig, &op, 5, 1);
        op.head_dim = piece;
        op.across_heads = i % 2;
        trial_rows(rig, &op, 5, 1);
    }
}

ON_EVERY_DEVICE(heads_are_normed_together_and_turned_in_part)
{
    for (uint32_t i = 0; i < 4; i++) {
        ll_op norm = trial_head_op(rig, LL_OP_HEAD_NORM, 6, 2, 38);
        norm.epsilon = 0.01F;
        norm.weight_formats[0] = norm.weight_formats[1] = LL_F16;
        norm.across_heads = i % 2;
        norm.gain_offset = i < 2 ? 1 : 0;
        trial_rows(rig, &norm, 9, 1);
        ll_op rotary = trial_head_op(rig, LL_OP_ROTARY, 6, 2, 80);
        rotary.weight_formats[0] = LL_F32;
        rotary.interleaved = i % 2;
        rotary.rotary_dim = i < 2 ? 18 : 0;
        trial_rows(rig, &rotary, 9, 1);
    }
}

ON_EVERY_DEVICE(the_later_activations_gates_and_scales_match)
{
    for (size_t i = 0; i < LL_COUNT(widths); i++) {
        for (ll_activation activation = LL_RELU_SQUARED; activation <= LL_CLAMPED_SWIGLU; activation++) {
            ll_op op = trial_op(rig, LL_OP_ACTIVATION, 2 * widths[i], widths[i]);
            op.activation = activation;
            op.gated = true;
            op.limit = activation == LL_CLAMPED_SWIGLU ? 1.5F : 0;
            trial_rows(rig, &op, 9, 3);
        }
        ll_op gate = trial_op(rig, LL_OP_GATE, widths[i], widths[i]);
        gate.gate_width = widths[i];
        trial_rows(rig, &gate, 9, 3);
        gate.activation = LL_SIGMOID;
        gate.gate_width = 1;
        trial_rows(rig, &gate, 9, 3);
        ll_op scale = trial_op(rig, LL_OP_SCALE, widths[i], widths[i]);
        scale.scale = 2.5F;
        scale.limit = i % 2 ? 3 : 0;
        trial_rows(rig, &scale, 9, 3);
    }
}

ON_EVERY_DEVICE(a_product_is_gated_or_accumulated_in_its_kernel)
{
    static const uint32_t shapes[][3] = {{1, 1, 1},     {1, 96, 131},  {16, 8, 2100}, {5, 75, 85},
                                         {17, 513, 65}, {100, 64, 72}, {600, 8, 70}};
    for (size_t i = 0; i < LL_COUNT(shapes); i++) {
        ll_op op = trial_op(rig, LL_OP_MATMUL, shapes[i][1], shapes[i][2]);
        op.weight_formats[0] = i % 3 ? LL_BF16 : LL_F16;
        op.weight_formats[1] = i % 2 ? op.weight_formats[0] : LL_FORMAT_NONE;
        op.epilogue = LL_ACCUMULATES;
        trial_rows(rig, &op, shapes[i][0], 1);
        op.epilogue = LL_GATES;
        op.activation = i % 2 ? LL_SILU : LL_GELU_TANH;
        trial_rows(rig, &op, shapes[i][0], 1);
    }
}

ON_EVERY_DEVICE(attention_has_sinks_a_limit_and_chunks)
{
    static const trial_sequence step[] = {{0, 19}, {600, 1}, {57, 43}, {0, 1}, {63, 2}, {0, 0}};
    static const uint32_t chunks[] = {1, 16, 70};
    ll_op plain = trial_head_op(rig, LL_OP_ATTENTION, 6, 2, 32);
    plain.block_size = 16;
    plain.cache_format = LL_F16;
    ll_op op = plain;
    op.weight_formats[0] = LL_BF16;
    trial_attention(rig, &op, step);
    op.limit = 0.75F;
    op.window = 9;
    trial_attention(rig, &op, step);
    for (size_t i = 0; i < LL_COUNT(chunks); i++) {
        op = plain;
        op.chunked = true;
        op.window = chunks[i];
        trial_attention(rig, &op, step);
    }
}

ON_EVERY_DEVICE(a_lone_rank_stands_in_for_the_others)
{
    static const double x[] = {1, 2, 3, 4};
    static const struct {
        ll_family family;
        uint32_t output_width, fan_out;
        double want[8];
    } cases[] = {{LL_OP_ALL_REDUCE, 2, 0, {1, 2, 3, 4}},
                 {LL_OP_ALL_GATHER, 4, 0, {1, 2, 1, 2, 3, 4, 3, 4}},
                 {LL_OP_ALL_TO_ALL, 2, 2, {1, 2, 3, 4, 1, 2, 3, 4}}};
    for (size_t i = 0; i < LL_COUNT(cases); i++) {
        ll_op op = trial_op(rig, cases[i].family, 2, cases[i].output_width);
        op.fan_out = cases[i].fan_out;
        op.ranks = 2;
        trial_step(rig, 2);
        rig_tensor input = rig_upload(rig, op.input_format, LL_COUNT(x), x);
        rig_tensor y = ll_op_in_place(&op) ? input : trial_output(rig, &op, 2);
        rig_launch(rig, (ll_launch){op, {input.address}, .output = y.address});
        rig_expect(rig, &op, y, cases[i].want);
        rig_clear(rig);
    }
}

const test_case tests[] = {
    TEST(norms_take_an_offset_and_work_in_pieces),
    TEST(heads_are_normed_together_and_turned_in_part),
    TEST(the_later_activations_gates_and_scales_match),
    TEST(a_product_is_gated_or_accumulated_in_its_kernel),
    TEST(attention_has_sinks_a_limit_and_chunks),
    TEST(a_lone_rank_stands_in_for_the_others),
    END_OF_TESTS,
};
