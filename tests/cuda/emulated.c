/* Reaching into the module that the library loads. */
#include "tests/cuda/emulated.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "kernels/module.h"
#include "tests/support/test.h"

const ll_backend *emulated_backend(void)
{
    const ll_backend *backend = NULL;
    REQUIRE_OK(ll_cuda_backend(&backend, &test_error));
    return backend;
}

emulator_control *emulator_reset(void)
{
    static emulator_control *control;
    static emulator_control at_first;
    if (!control) {
        void *module = dlopen(getenv("LOADLINE_CUDA_MODULE"), RTLD_NOW | RTLD_LOCAL);
        REQUIRE(module);
        control = dlsym(module, "loadline_emulator");
        REQUIRE(control);
        at_first = *control;
    }
    CHECK_EQUAL(control->objects, 0);
    *control = at_first;
    return control;
}
