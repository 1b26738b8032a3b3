/* Counting the hint hot_window_count. A window is a power of two of a dispatch's size, and is hot once a
 * second dispatch has had it. */
#ifndef LL_SIM_POLICY_HOT_WINDOWS_H
#define LL_SIM_POLICY_HOT_WINDOWS_H

#include <stdint.h>

/* Starts zeroed. Each has a bit for each window. */
typedef struct ll_hot_windows {
    uint64_t seen, seen_again;
} ll_hot_windows;

/* Adds a dispatch, and returns how many windows are hot. */
static inline uint32_t ll_hot_windows_add(ll_hot_windows *windows, uint64_t size)
{
    uint64_t window = UINT64_C(1) << __builtin_clzll(size | 1);
    windows->seen_again |= windows->seen & window;
    windows->seen |= window;
    return (uint32_t)__builtin_popcountll(windows->seen_again);
}

#endif
