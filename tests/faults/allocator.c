/* This file is compiled without sanitizers, since they allocate before they are ready. */
#include "tests/faults/allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 64,
    OWN_FRAMES = 3,
    PAGE_BYTES = 4096
};

#define NEXT(type, name, ...)                                                                                \
    extern type sanitizer_##name(__VA_ARGS__) __asm__("__interceptor_" #name) __attribute__((weak));         \
    extern type libc_##name(__VA_ARGS__) __asm__("__libc_" #name)
#define CALL_NEXT(name, ...) (sanitizer_##name ? sanitizer_##name : libc_##name)(__VA_ARGS__)

NEXT(void *, malloc, size_t);
NEXT(void *, calloc, size_t, size_t);
NEXT(void *, realloc, void *, size_t);
NEXT(void *, memalign, size_t, size_t);

extern const char program_start[] __asm__("__executable_start");
extern const char program_end[] __asm__("etext");

static atomic_uint_fast64_t made;
static uint64_t first_to_fail, last_to_fail;
static int list = -1;
static _Thread_local bool is_busy;

void fail_allocation(uint64_t number, bool and_later_ones)
{
    made = 0;
    first_to_fail = number;
    last_to_fail = number && and_later_ones ? UINT64_MAX : number;
}

uint64_t allocations_made(void)
{
    return made;
}

__attribute__((constructor)) static void take_order(void)
{
    const char *order = getenv("LOADLINE_ALLOCATOR");
    void *frame = NULL;
    backtrace(&frame, 1); /* its first call loads a library */
    if (order && strcmp(order, "list") == 0)
        list = open("../allocations", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    fail_allocation(order ? strtoull(order, NULL, 10) : 0, order && strchr(order, '+'));
}

/* Only the lowest bits of an address are the same wherever its library is loaded. */
static uint64_t place_of(void *const *frames, int count)
{
    uint64_t place = (uintptr_t)frames[0] % PAGE_BYTES;
    for (int i = 0, own = 0; i < count && own < OWN_FRAMES; i++) {
        uintptr_t address = (uintptr_t)frames[i];
        if (address >= (uintptr_t)program_start && address < (uintptr_t)program_end) {
            place = place * 1000003 + (address - (uintptr_t)program_start);
            own++;
        }
    }
    return place;
}

static void record(uint64_t number, const void *caller)
{
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    int first = 0;
    while (first + 1 < count && frames[first] != caller)
        first++;
    allocation entry = {number, place_of(frames + first, count - first)};
    if (write(list, &entry, sizeof entry) < 0)
        abort();
}

static bool fails(const void *caller)
{
    if (is_busy)
        return false;
    uint64_t number = ++made;
    int usual = errno;
    is_busy = true;
    if (list >= 0)
        record(number, caller);
    is_busy = false;
    bool is_failed = number >= first_to_fail && number <= last_to_fail;
    errno = is_failed ? ENOMEM : usual;
    return is_failed;
}

#define FAILS() fails(__builtin_return_address(0))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
void *malloc(size_t size)
{
    return FAILS() ? NULL : CALL_NEXT(malloc, size);
}

void *calloc(size_t count, size_t size)
{
    return FAILS() ? NULL : CALL_NEXT(calloc, count, size);
}

void *realloc(void *memory, size_t size)
{
    return size && FAILS() ? NULL : CALL_NEXT(realloc, memory, size);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) || FAILS() ? NULL : CALL_NEXT(realloc, memory, bytes);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return FAILS() ? NULL : CALL_NEXT(memalign, alignment, size);
}

char *strdup(const char *text)
{
    char *copy = FAILS() ? NULL : CALL_NEXT(malloc, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
