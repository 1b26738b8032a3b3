/* The timeline. */
#include "sim/serving/timeline.h"

#include <stddef.h>

#include "base/size.h"

static ll_server_load higher(ll_server_load a, ll_server_load b)
{
    return (ll_server_load){(uint32_t)ll_max(a.waiting, b.waiting), (uint32_t)ll_max(a.running, b.running),
                            ll_max(a.kv_tokens, b.kv_tokens)};
}

static void widen(ll_timeline *timeline)
{
    ll_server_load *loads = timeline->intervals;
    for (size_t i = 0; i < LL_TIMELINE_INTERVALS; i++)
        loads[i] =
            2 * i < LL_TIMELINE_INTERVALS ? higher(loads[2 * i], loads[2 * i + 1]) : (ll_server_load){0};
    timeline->count = (timeline->count + 1) / 2;
    timeline->doublings++;
}

void ll_timeline_note(ll_timeline *timeline, uint64_t start_ns, uint64_t end_ns, ll_server_load load)
{
    while ((end_ns - 1) / LL_TIMELINE_INTERVALS >= ll_timeline_width_ns(timeline))
        widen(timeline);
    uint64_t width_ns = ll_timeline_width_ns(timeline);
    for (uint64_t i = start_ns / width_ns; i * width_ns < end_ns; i++) {
        timeline->intervals[i] = higher(timeline->intervals[i], load);
        timeline->count = (uint32_t)ll_max(timeline->count, i + 1);
    }
}

void ll_timeline_add(ll_timeline *sum, ll_timeline *part)
{
    while (sum->doublings != part->doublings)
        widen(sum->doublings < part->doublings ? sum : part);
    sum->count = (uint32_t)ll_max(sum->count, part->count);
    for (uint32_t i = 0; i < part->count; i++) {
        sum->intervals[i].waiting += part->intervals[i].waiting;
        sum->intervals[i].running += part->intervals[i].running;
        sum->intervals[i].kv_tokens += part->intervals[i].kv_tokens;
    }
}
