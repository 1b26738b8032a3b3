/* Turning an engine's account into a plan's pool and totals. */
#include "planner/engines/profile.h"

#include <math.h>

#include "base/size.h"
#include "planner/memory/capacity.h"

const ll_profile *ll_profile_of(ll_engine engine)
{
    static const ll_profile *const profiles[LL_ENGINE_COUNT] = {
        [LL_VLLM] = &ll_vllm_profile, [LL_SGLANG] = &ll_sglang_profile, [LL_TRTLLM] = &ll_trtllm_profile};
    return profiles[engine.kind];
}

double ll_given_budget_bytes(const ll_footprint *footprint)
{
    const ll_plan_settings *settings = &footprint->settings;
    return ll_settings_has_budget(settings) ? (double)ll_settings_budget_bytes(settings, &footprint->device)
                                            : 0;
}

double ll_printable_fraction(double fraction)
{
    return fmin(fmax(floor(fraction * 1000 + 1e-6), 1), 999) / 1000;
}

ll_estimate ll_profile_blocks(const ll_memory_plan *plan)
{
    const ll_estimate *cache = &plan->account.cache;
    return (ll_estimate){plan->blocks, ll_capacity_blocks(plan, ll_whole_part(cache->low)),
                         ll_capacity_blocks(plan, ll_whole_part(cache->high)), cache->basis};
}

ll_estimate ll_profile_tokens(const ll_memory_plan *plan)
{
    const ll_profile *profile = ll_profile_of(plan->settings.engine);
    ll_estimate blocks = ll_profile_blocks(plan);
    if (!profile->reported_tokens)
        return ll_times(blocks, plan->pool.block_size);
    return (ll_estimate){profile->reported_tokens(plan, blocks.value),
                         profile->reported_tokens(plan, blocks.low),
                         profile->reported_tokens(plan, blocks.high), blocks.basis};
}

static ll_estimate rounded(ll_estimate estimate, uint64_t *total)
{
    *total = ll_whole_part(estimate.value);
    return ll_moved_to(estimate, (double)*total);
}

/* The first node, the step's input, stands for what belongs to none. */
static void count_totals(ll_memory_plan *plan)
{
    const ll_account *a = &plan->account;
    const ll_overheads *o = &a->overheads;
    ll_totals *totals = &plan->totals;
    ll_total_estimates *e = &plan->estimates;
    const ll_totals of_nodes = *totals;
    e->stored = rounded(o->stored, &totals->stored);
    e->derived = rounded(o->derived, &totals->derived);
    e->activations = rounded(o->activations, &totals->activations);
    e->workspace = rounded(o->graphs, &totals->workspace);
    e->driver = rounded(ll_plus(o->context, o->non_torch), &totals->driver);
    e->state = ll_moved_to(ll_larger(a->cache, ll_exactly(0)), (double)totals->state);
    totals->device = ll_add(ll_totals_planned_bytes(totals), totals->driver);
    e->device = ll_moved_to(ll_times(a->spare, -1), (double)totals->device);
    plan->nodes[0].stored += ll_surplus(totals->stored, of_nodes.stored);
    plan->nodes[0].derived += ll_surplus(totals->derived, of_nodes.derived);
}

void ll_profile_settle(ll_memory_plan *plan)
{
    const ll_profile *profile = ll_profile_of(plan->settings.engine);
    plan->footprint = ll_footprint_measure(plan);
    plan->account = profile->account(&plan->footprint, &ll_fitted_memory);
    plan->correction = ll_correction_for(plan) ? plan->device.correction.source : NULL;
    ll_correct_account(plan);
    if (profile->reshape_pool)
        profile->reshape_pool(plan);
    plan->limits.block_size = plan->pool.block_size;

    const ll_account *a = &plan->account;
    uint64_t cache_bytes = ll_capacity_needed_bytes(plan);
    plan->budget_bytes = ll_max(ll_whole_part(a->budget_bytes), 1);
    plan->needed_bytes = ll_add(ll_whole_part(a->budget_bytes - a->cache.value), cache_bytes);
    plan->margin = ll_minus(a->cache, ll_exactly((double)cache_bytes));
    ll_capacity_fill(plan, ll_whole_part(a->cache.value));
    plan->kv_pool_tokens = ll_whole_part(ll_profile_tokens(plan).value);
    count_totals(plan);
}
