/* The first GPU of the module that LOADLINE_CUDA_MODULE names: a real one, or the emulator. */
#include "tests/support/devices.h"

#include "base/array.h"
#include "kernels/module.h"
#include "tests/support/test.h"

void on_every_device(void (*test)(test_rig *rig))
{
    const ll_backend *cuda = NULL;
    REQUIRE_OK(ll_cuda_backend(&cuda, &test_error));
    const rig_device devices[] = {
        {cuda, {0}, LL_BF16},
        {cuda, {0}, LL_F16},
        {cuda, {.kernels = "plain"}, LL_F32},
    };
    rig_each(devices, LL_COUNT(devices), test);
}
