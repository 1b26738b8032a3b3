/* Choosing a kernel set for a target, and telling a GPU's users apart. */
#include "base/array.h"
#include "base/size.h"
#include "kernels/gpu_users.h"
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

static void this_process_is_told_from_a_gpus_other_users(void)
{
    const ll_gpu_process listed[] = {{.pid = 7, 9 * LL_GIB}, {.pid = 8, 400 * LL_MIB}};
    ll_gpu_users users = ll_gpu_users_of(10 * LL_GIB, listed, 2, 8);
    CHECK(!users.assumed && users.other_processes == 1);
    CHECK_EQUAL(users.driver_bytes, 400 * LL_MIB);
    CHECK_EQUAL(users.other_bytes, 10 * LL_GIB - 400 * LL_MIB);
    /* In a container the ids may be the host's, or the list may be empty. */
    CHECK_EQUAL(ll_gpu_users_of(LL_GIB, &listed[1], 1, 1).driver_bytes, 400 * LL_MIB);
    CHECK(ll_gpu_users_of(10 * LL_GIB, listed, 2, 1).assumed);
    CHECK_EQUAL(ll_gpu_users_of(300 * LL_MIB, NULL, 0, 1).other_bytes, 0);
    CHECK(ll_gpu_users_of(10 * LL_GIB, NULL, 0, 1).other_bytes > 8 * LL_GIB);
}

const test_case tests[] = {
    TEST(the_most_specific_set_wins_and_then_the_generic_one),
    TEST(a_miss_names_the_nearest_set_that_would_serve_the_model),
    TEST(this_process_is_told_from_a_gpus_other_users),
    END_OF_TESTS,
};
