/* Topologies, and the arithmetic on hints that every policy shares. */
#ifndef LL_OPS_TOPOLOGY_H
#define LL_OPS_TOPOLOGY_H

#include <loadline/policy.h>

#include "base/size.h"

enum {
    LL_TOPOLOGY_COUNT = LL_TOPOLOGY_EMPTY,            /* those that launch something */
    LL_DECISION_COUNT = LL_TOPOLOGY_REFUSED + 1,      /* with the two that do not */
    LL_EVERY_TOPOLOGY = (1 << LL_TOPOLOGY_COUNT) - 1, /* as a set, with a bit for each that launches */
    LL_WHOLE_BPS = 10000
};

/* Whose names ll_decision.rule points to. */
typedef struct ll_rule {
    const char *name, *meaning;
} ll_rule;

enum {
    LL_RULE_EMPTY_QUEUE,
    LL_RULE_OVER_BUDGET,
    LL_RULE_HIGH_PRESSURE,
    LL_RULE_LOW_DENSITY,
    LL_RULE_MIDDLE_DENSITY,
    LL_RULE_HIGH_DENSITY,
    LL_RULE_FUSABLE,
    LL_RULE_HYSTERESIS,
    LL_RULE_SMALL_ARENA,
    LL_RULE_CHEAPEST,
    LL_RULE_FIXED,
    LL_RULE_COUNT
};

extern const ll_rule ll_rules[LL_RULE_COUNT];

static inline bool ll_topology_launches(ll_topology topology)
{
    return topology < LL_TOPOLOGY_EMPTY;
}

/* Rounded down, and at most the whole. `whole` is above 0. */
uint16_t ll_share_bps(uint64_t part, uint64_t whole);

/* A queue and the next one, or under constraint one that is reused. May be LL_OVERFLOW. */
static inline uint64_t ll_scratch_bytes(const ll_thresholds *thresholds, uint64_t queue_len, bool constrained)
{
    uint64_t items = ll_max(thresholds->least_scratch_items, ll_mul(queue_len, constrained ? 1 : 2));
    return ll_mul(thresholds->scratch_bytes_per_item, items);
}

static inline bool ll_exceeds_budget(const ll_workload_hints *hints, uint64_t scratch_bytes)
{
    uint64_t budget_bytes = hints->device_memory_budget_bytes;
    return budget_bytes && (scratch_bytes == LL_OVERFLOW || hints->resident_device_bytes > budget_bytes ||
                            scratch_bytes > budget_bytes - hints->resident_device_bytes);
}

#endif
