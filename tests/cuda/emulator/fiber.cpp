/* Switching stacks, and telling AddressSanitizer of it. */
#include "tests/cuda/emulator/fiber.hpp"

#include <cstdio>
#include <cstdlib>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#define LEAVE_STACK __sanitizer_start_switch_fiber
#define ENTER_STACK __sanitizer_finish_switch_fiber
#else
#define LEAVE_STACK [](auto...) {}
#define ENTER_STACK [](auto...) {}
#endif

#ifdef __x86_64__
/* Saves the registers that a callee must keep, and takes the other stack's. */
extern "C" void switch_stacks(void **from, void *to);
asm(R"(
    .pushsection .text
switch_stacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    pop %rax
    jmp *%rax
    .popsection
)");
#endif

namespace emulator
{

constexpr size_t STACK_BYTES = 192 << 10, GUARD_BYTES = 64 << 10;

static fiber *running;

fiber::fiber(void (*its_body)()) : body(its_body)
{
    void *mapping = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    stack = static_cast<char *>(mapping) + GUARD_BYTES;
    if (mapping == MAP_FAILED || mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        perror("emulator: a fiber's stack");
        abort();
    }
#ifdef __x86_64__
    /* Stacks that all ended at a page's end would share a few sets of the cache. */
    static size_t made;
    void **top = reinterpret_cast<void **>(stack + STACK_BYTES - made++ % 64 * 576);
    top[-2] = reinterpret_cast<void *>(start);
    own = top - 8;
#else
    getcontext(&own);
    own.uc_stack.ss_sp = stack;
    own.uc_stack.ss_size = STACK_BYTES;
    makecontext(&own, start, 0);
#endif
}

fiber::~fiber()
{
    ASAN_UNPOISON_MEMORY_REGION(stack, STACK_BYTES);
    munmap(stack - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

void fiber::jump(context &from, context &to)
{
#ifdef __x86_64__
    switch_stacks(&from, to);
#else
    swapcontext(&from, &to);
#endif
}

void fiber::start()
{
    ENTER_STACK(nullptr, &running->caller_stack, &running->caller_stack_bytes);
    running->body();
}

void fiber::resume()
{
    void *saved = nullptr;
    running = this;
    LEAVE_STACK(&saved, stack, STACK_BYTES);
    jump(caller, own);
    ENTER_STACK(saved, nullptr, nullptr);
}

void fiber::yield()
{
    void *saved = nullptr;
    fiber *self = running;
    LEAVE_STACK(&saved, self->caller_stack, self->caller_stack_bytes);
    jump(self->own, self->caller);
    ENTER_STACK(saved, &self->caller_stack, &self->caller_stack_bytes);
}

} // namespace emulator
