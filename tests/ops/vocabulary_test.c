/* Formats, work, and the value types. */
#include <loadline/values.h>
#include <math.h>

#include "ops/half.h"
#include "ops/work.h"
#include "tests/support/test.h"

static void a_matrix_takes_its_elements_and_its_scales(void)
{
    CHECK_EQUAL(ll_matrix_bytes(LL_BF16, 200, 384), 153600);
    CHECK_EQUAL(ll_matrix_bytes(LL_INT8, 200, 384), 76800 + 800);
    CHECK_EQUAL(ll_matrix_bytes(LL_FP8_BLOCK, 200, 384), 76800 + 24);
    CHECK_EQUAL(ll_matrix_bytes(LL_NVFP4, 200, 384), 38400 + 4800 + 4);
    CHECK_EQUAL(ll_matrix_bytes(LL_MXFP4, 200, 384), 38400 + 2400);
    CHECK_EQUAL(ll_matrix_bytes(LL_INT4, 200, 384), 38400 + 1200);
    CHECK_EQUAL(ll_matrix_bytes(LL_INT4, 10, 192), 960 + 60);
    CHECK_EQUAL(ll_matrix_bytes(LL_INT4, 10, 160), 800 + 100);
}

static void every_half_survives_a_trip_through_f32(void)
{
    int changed = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        float f16 = ll_from_f16((uint16_t)bits);
        float bf16 = ll_from_bf16((uint16_t)bits);
        changed += isnan(f16) ? !isnan(ll_from_f16(ll_to_f16(f16))) : ll_to_f16(f16) != bits;
        changed += isnan(bf16) ? !isnan(ll_from_bf16(ll_to_bf16(bf16))) : ll_to_bf16(bf16) != bits;
    }
    CHECK_EQUAL(changed, 0);
}

static void narrowing_rounds_ties_to_even(void)
{
    CHECK_EQUAL(ll_to_f16(1 + 0x1p-11F), 0x3c00);
    CHECK_EQUAL(ll_to_f16(1 + 0x3p-11F), 0x3c02);
    CHECK_EQUAL(ll_to_f16(0x3p-25F), 2);
    CHECK_EQUAL(ll_to_f16(65519), 0x7bff);
    CHECK_EQUAL(ll_to_f16(-65520), 0xfc00);
    CHECK_EQUAL(ll_to_bf16(1 + 0x1p-8F), 0x3f80);
    CHECK_EQUAL(ll_to_bf16(1 + 0x3p-8F), 0x3f82);
}

static ll_attention_span count_by_hand(uint32_t context, uint32_t new_tokens, uint32_t window, bool chunked)
{
    ll_attention_span span = {.rows = new_tokens};
    for (uint32_t key = 0; key < context + new_tokens; key++) {
        uint64_t before = span.pairs;
        for (uint32_t query = context; query < context + new_tokens; query++)
            span.pairs += key <= query &&
                          (window == 0 || (chunked ? query / window == key / window : query - key < window));
        span.keys += span.pairs > before;
    }
    return span;
}

static void check_span(uint32_t context, uint32_t new_tokens, uint32_t window, bool chunked)
{
    ll_attention_span span = {0};
    if (chunked)
        ll_chunked_span_add(&span, context, new_tokens, window);
    else
        ll_attention_span_add(&span, context, new_tokens, window);
    CHECK_EQUAL(span.pairs, count_by_hand(context, new_tokens, window, chunked).pairs);
    CHECK_EQUAL(span.keys, count_by_hand(context, new_tokens, window, chunked).keys);
}

static void attention_spans_equal_a_count_of_every_pair(void)
{
    for (uint32_t window = 0; window < 8; window++)
        for (uint32_t context = 0; context < 10; context++)
            for (uint32_t new_tokens = 1; new_tokens < 10; new_tokens++) {
                check_span(context, new_tokens, window, false);
                check_span(context, new_tokens, window + 1, true);
            }
}

static void a_target_keeps_the_base_sm_and_compares_by_value(void)
{
    ll_kernel_target target;
    char text[64];
    REQUIRE_OK(ll_kernel_target_init(&target, "sm_121a", "qwen3-next-80b-a3b", "nvfp4", &test_error));
    ll_kernel_target_print(&target, text, sizeof text);
    CHECK_TEXT(text, "(sm_121, qwen3-next-80b-a3b, nvfp4)");
    CHECK(ll_kernel_target_equal(&target, &LL_GB10_QWEN3_NVFP4) &&
          !ll_kernel_target_equal(&target, &LL_GB10_QWEN35_NVFP4));
    CHECK_EQUAL(ll_kernel_target_hash(&target), ll_kernel_target_hash(&LL_GB10_QWEN3_NVFP4));
    CHECK(ll_kernel_target_hash(&target) != ll_kernel_target_hash(&LL_GB10_QWEN35_122B_NVFP4));
    CHECK(ll_kernel_target_model_contains(&target, "next") &&
          !ll_kernel_target_model_contains(&target, "Next"));
    REQUIRE_OK(ll_kernel_target_init(&target, "gfx90a", "m", "q", &test_error));
    CHECK_TEXT(target.arch, "gfx90a");
}

static void dense_passes_add_counters_and_keep_peaks(void)
{
    ll_dense_pass_report total = {.forwards = UINT64_MAX - 1, .host_cache.hits = 2, .disk_to_host_bytes = 5};
    ll_dense_pass_report delta = {
        .forwards = 3, .host_cache.hits = 4, .device_cache.misses = 1, .disk_to_host_bytes = 6};
    ll_dense_pass_set_peaks(&total, 1, 20, 3, 40);
    ll_dense_pass_set_peaks(&delta, 2, 10, 4, 30);
    ll_dense_pass_accumulate(&total, &delta);
    CHECK(total.forwards == UINT64_MAX && total.host_cache.hits == 6 && total.device_cache.misses == 1 &&
          total.disk_to_host_bytes == 11);
    CHECK(total.peak_host_layers == 2 && total.peak_host_bytes == 20 && total.peak_device_layers == 4 &&
          total.peak_device_bytes == 40);
}

const test_case tests[] = {
    TEST(a_matrix_takes_its_elements_and_its_scales),
    TEST(every_half_survives_a_trip_through_f32),
    TEST(narrowing_rounds_ties_to_even),
    TEST(attention_spans_equal_a_count_of_every_pair),
    TEST(a_target_keeps_the_base_sm_and_compares_by_value),
    TEST(dense_passes_add_counters_and_keep_peaks),
    END_OF_TESTS,
};
