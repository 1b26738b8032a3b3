/* Telling a GPU's users apart. */
#include "base/size.h"
#include "kernels/gpu_users.h"
#include "tests/support/test.h"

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
    TEST(this_process_is_told_from_a_gpus_other_users),
    END_OF_TESTS,
};
