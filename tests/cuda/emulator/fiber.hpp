/* Fibers: stacks of their own, which take turns on one thread. */
#ifndef LL_TESTS_CUDA_EMULATOR_FIBER_HPP
#define LL_TESTS_CUDA_EMULATOR_FIBER_HPP

#include <cstddef>
#include <ucontext.h>

namespace emulator
{

class fiber
{
  public:
    /* `body` starts at the first resume, and never returns. */
    explicit fiber(void (*body)());
    fiber(const fiber &) = delete;
    ~fiber();

    /* Runs it until it yields. */
    void resume();
    static void yield();

  private:
#ifdef __x86_64__
    using context = void *; /* swapcontext makes a system call, which would take most of the time */
#else
    using context = ucontext_t;
#endif
    static void start();
    static void jump(context &from, context &to);

    void (*body)();
    char *stack;
    context own, caller;
    const void *caller_stack = nullptr;
    size_t caller_stack_bytes = 0;
};

} // namespace emulator

#endif
