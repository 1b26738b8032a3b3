/* Quantized weights and the fp8 cache, against the oracle on what the plain decoder reads. */
#include "base/array.h"
#include "tests/support/devices.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

ON_EVERY_DEVICE(matmul_matches_in_each_format)
{
    /* Inputs, outputs and rows: each width of int4's groups, rows that end inside a step or a byte, more than
     * one block of 128 each way, and more rows than are prepared at once. */
    static const uint32_t shapes[][3] = {{32, 5, 1},  {96, 37, 3},    {192, 130, 2}, {384, 70, 5}, {33, 7, 2},
                                         {48, 9, 20}, {160, 150, 17}, {640, 20, 40}, {2816, 9, 16}};
    for (ll_format format = LL_FP8; format < LL_FORMAT_COUNT; format++)
        for (size_t i = 0; i < LL_COUNT(shapes); i++) {
            ll_op op = trial_op(rig, LL_OP_MATMUL, shapes[i][0], shapes[i][1]);
            op.weight_formats[0] = format;
            op.weight_formats[1] = i % 2 ? LL_BF16 : LL_FORMAT_NONE;
            trial_rows(rig, &op, shapes[i][2], 1);
        }
}

ON_EVERY_DEVICE(fused_products_match_in_each_format)
{
    for (ll_format format = LL_FP8; format < LL_FORMAT_COUNT; format++)
        for (uint32_t i = 0; i < 4; i++) {
            ll_op op = trial_op(rig, LL_OP_MATMUL, 96, 70);
            op.weight_formats[0] = format;
            op.epilogue = i % 2 ? LL_GATES : LL_ACCUMULATES;
            trial_rows(rig, &op, i < 2 ? 3 : 20, 1);
        }
}

ON_EVERY_DEVICE(embedding_matches_in_each_format)
{
    for (ll_format format = LL_FP8; format < LL_FORMAT_COUNT; format++)
        for (uint32_t width = 160; width <= 161; width++) {
            ll_op op = trial_op(rig, LL_OP_EMBEDDING, 0, width);
            op.weight_formats[0] = format;
            trial_rows(rig, &op, 12, 1);
        }
}

ON_EVERY_DEVICE(attention_matches_over_an_fp8_cache)
{
    static const trial_sequence step[] = {{0, 40}, {150, 1}, {15, 4}, {0, 0}};
    static const uint32_t block_sizes[] = {1, 5, 16, 48};
    for (size_t i = 0; i < 2 * LL_COUNT(block_sizes); i++) {
        ll_op op = trial_head_op(rig, LL_OP_ATTENTION, 4, 2, i % 2 ? 22 : 64);
        op.output_width = op.heads * op.head_dim;
        op.block_size = block_sizes[i / 2];
        op.cache_format = LL_FP8;
        trial_attention(rig, &op, step);
    }
}

const test_case tests[] = {
    TEST(matmul_matches_in_each_format),
    TEST(fused_products_match_in_each_format),
    TEST(embedding_matches_in_each_format),
    TEST(attention_matches_over_an_fp8_cache),
    END_OF_TESTS,
};
