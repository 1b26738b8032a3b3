/* What the parts of the strict double share. It stands in for the CUDA runtime and for cuBLASLt's products,
 * refuses what they refuse, does no queued work until that is waited for, and can fail any call. */
#ifndef LL_TESTS_CUDA_RUNTIME_RUNTIME_HPP
#define LL_TESTS_CUDA_RUNTIME_RUNTIME_HPP

#include <cuda_runtime.h>
#include <functional>
#include <mutex>

extern "C" {
#include "tests/cuda/control.h"
}

namespace emulator
{

inline emulator_control &control = loadline_emulator;
/* Threads copy layers while another launches, and the double takes their calls one at a time. */
inline std::recursive_mutex calling;

/* Every call starts here, and learns whether it is to fail. One that frees something still frees it. */
cudaError_t enter();
/* Both remember the error for cudaGetLastError, and return it. A refusal is the caller's fault. */
cudaError_t fail(cudaError_t error);
cudaError_t refuse(cudaError_t error, const char *call, const char *cause);

#define ENTER()                                                                                              \
    const std::lock_guard entering(emulator::calling);                                                       \
    do {                                                                                                     \
        if (const cudaError_t entered = emulator::enter())                                                   \
            return entered;                                                                                  \
    } while (0)

#define DEMAND(condition, error, cause)                                                                      \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return emulator::refuse(error, __func__, cause);                                                 \
    } while (0)

/* Device memory is mapped without access, so the host crashes on it, except while queued work runs. */
void open_device_memory();
void shut_device_memory();
/* Whether the range lies within one allocation. */
bool is_device(const void *address, size_t bytes);

/* Adds work to a stream, or to the graph that the stream is capturing. */
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
void finish_all_streams();
/* For a call that may not come during a capture: if one is under way, it spoils it, and is false. */
bool outside_capture();

} // namespace emulator

#endif
