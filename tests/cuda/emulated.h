/* The emulated GPU, for a suite that also links the library. */
#ifndef LL_TESTS_CUDA_EMULATED_H
#define LL_TESTS_CUDA_EMULATED_H

#include "kernels/backend.h"
#include "tests/cuda/control.h"

/* Its controls, as they were when the module loaded. Nothing may be alive on it. */
emulator_control *emulator_reset(void);
const ll_backend *emulated_backend(void);

#endif
