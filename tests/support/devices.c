/* Each kernel set of the CPU, on one thread and on several. */
#include "tests/support/devices.h"

#include "base/array.h"

static const rig_device devices[] = {
    {&ll_cpu_backend, {.threads = 1, .kernels = "reference"}, LL_F32},
    {&ll_cpu_backend, {.threads = 3, .kernels = "reference"}, LL_F32},
    {&ll_cpu_backend, {.threads = 1, .kernels = "avx2"}, LL_F32},
    {&ll_cpu_backend, {.threads = 3, .kernels = "avx2"}, LL_F32},
    {&ll_cpu_backend, {.threads = 1, .kernels = "avx512"}, LL_F32},
    {&ll_cpu_backend, {.threads = 3, .kernels = "avx512"}, LL_F32},
    {&ll_cpu_backend, {.threads = 1, .kernels = "neon"}, LL_F32},
    {&ll_cpu_backend, {.threads = 3, .kernels = "neon"}, LL_F32},
};

void on_every_device(void (*test)(test_rig *rig))
{
    rig_each(devices, LL_COUNT(devices), test);
}
