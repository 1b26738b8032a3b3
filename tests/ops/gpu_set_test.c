/* Choosing a kernel set for a target. */
#include "base/array.h"
#include "ops/gpu_set.h"
#include "tests/support/test.h"

static const ll_gpu_set sets[] = {
    {.name = "hopper", {"sm_90", "*", "*"}},
    {.name = "spark", {"sm_121", "*", "*"}},
    {.name = "spark-nvfp4", {"sm_121", "*", "nvfp4"}},
    {.name = "spark-qwen3.5", {"sm_121", "qwen3.5", "nvfp4"}},
    {.name = "spark-122b", {"sm_121", "qwen3.5-122b", "nvfp4"}},
    {.name = "ampere-llama", {"sm_80", "llama", "*"}},
};

static const char *chosen(ll_kernel_target target)
{
    const ll_gpu_set *set = NULL;
    ll_status status = ll_gpu_set_find((ll_gpu_registry){sets, LL_COUNT(sets)}, &target, &set, &test_error);
    return status == LL_OK ? set->name : test_error.message;
}

static void the_most_specific_set_wins_and_then_the_generic_one(void)
{
    CHECK_TEXT(chosen(LL_GB10_QWEN35_122B_NVFP4), "spark-122b");
    CHECK_TEXT(chosen(LL_GB10_QWEN35_NVFP4), "spark-qwen3.5");
    CHECK_TEXT(chosen(LL_GB10_QWEN3_NVFP4), "spark-nvfp4");
    CHECK_TEXT(chosen((ll_kernel_target){"sm_121", "qwen3.5-122b-a10b", "bf16"}), "spark");
    CHECK_TEXT(chosen((ll_kernel_target){"sm_90", "qwen3.5-122b-a10b", "nvfp4"}), "hopper");
}

static void a_miss_names_the_nearest_set_that_would_serve_the_model(void)
{
    CHECK_TEXT(chosen((ll_kernel_target){"sm_80", "gpt2", "f32"}),
               "no kernel set serves (sm_80, gpt2, f32); the nearest is (sm_90, *, *)");
    CHECK_CONTAINS(chosen((ll_kernel_target){"sm_120", "gpt2", "nvfp4"}),
                   "the nearest is (sm_121, *, nvfp4)");
}

const test_case tests[] = {
    TEST(the_most_specific_set_wins_and_then_the_generic_one),
    TEST(a_miss_names_the_nearest_set_that_would_serve_the_model),
    END_OF_TESTS,
};
