/* Advice. A remedy is offered only after it has been planned and found to fit. */
#include "planner/advice.h"

#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "base/size.h"
#include "planner/catalog.h"

enum {
    MOST_RANKS = 64,
    MOST_SAFE_PERCENT = 97, /* of a device's memory */
    LEAST_USEFUL_LENGTH = 256
};

/* A variation of the plan, and the flags that ask for it. */
typedef struct trial {
    const ll_workload *workload;
    ll_device device;
    ll_plan_settings settings;
    char flags[96];
} trial;

static trial vary(const ll_memory_plan *plan)
{
    return (trial){plan->workload, plan->device, plan->settings, ""};
}

static void set_count(trial *t, const char *flag, uint32_t *setting, uint32_t value)
{
    *setting = value;
    ll_append(t->flags, sizeof t->flags, " --%s %u", flag, value);
}

static void set_format(trial *t, const char *flag, ll_format *setting, ll_format format)
{
    *setting = format;
    ll_append(t->flags, sizeof t->flags, " --%s %s", flag, ll_format_name(format));
}

static bool offer(ll_advice *advice, const trial *t)
{
    ll_memory_plan plan;
    bool fits = ll_memory_plan_make(t->workload, &t->device, &t->settings, &plan, NULL) == LL_OK &&
                plan.verdict == LL_FITS;
    ll_memory_plan_free(&plan);
    if (fits && advice->remedy_count < LL_MOST_REMEDIES)
        ll_copy(advice->remedies[advice->remedy_count++], sizeof *advice->remedies, t->flags + 1);
    return fits;
}

/* Spares the planning of a trial whose weights alone are too large. */
static bool weights_could_fit(const ll_memory_plan *plan, const trial *t)
{
    ll_format format = t->settings.weights ? t->settings.weights : ll_model_weights(&plan->workload->model);
    uint64_t bytes = ll_elements_bytes(format, plan->graph.parameters) / ll_max(t->settings.tp, 1);
    return bytes < ll_settings_budget_bytes(&t->settings, &t->device);
}

static uint64_t pool_tokens_at_most(trial t)
{
    ll_memory_plan plan;
    t.settings.max_model_len = LEAST_USEFUL_LENGTH;
    ll_status status = ll_memory_plan_make(t.workload, &t.device, &t.settings, &plan, NULL);
    uint64_t tokens = status == LL_OK ? plan.kv_pool_tokens : 0;
    ll_memory_plan_free(&plan);
    return tokens;
}

/* Varies `from` by the longest power of two that fits. That is no remedy for traffic which is longer. */
static bool try_shorter(const ll_memory_plan *plan, trial from, ll_advice *advice)
{
    if (from.settings.traffic_length || !weights_could_fit(plan, &from))
        return false;
    uint64_t room = ll_min(pool_tokens_at_most(from), plan->limits.length - 1);
    for (uint32_t length = LL_MOST_LENGTH; length >= LEAST_USEFUL_LENGTH; length /= 2) {
        trial t = from;
        set_count(&t, "max-model-len", &t.settings.max_model_len, length);
        if (length <= room && offer(advice, &t))
            return true;
    }
    return false;
}

static void try_smaller_steps(const ll_memory_plan *plan, ll_advice *advice)
{
    if (plan->needed_bytes - plan->totals.activations - plan->totals.workspace > plan->budget_bytes)
        return;
    for (uint32_t tokens = plan->limits.tokens / 2; tokens >= 16; tokens /= 2) {
        trial t = vary(plan);
        set_count(&t, "max-num-batched-tokens", &t.settings.max_num_batched_tokens, tokens);
        set_count(&t, "max-num-seqs", &t.settings.max_num_seqs,
                  (uint32_t)ll_min(plan->limits.sequences, tokens / 8));
        if (offer(advice, &t))
            return;
    }
}

static void try_narrower_cache(const ll_memory_plan *plan, ll_advice *advice)
{
    trial t = vary(plan);
    set_format(&t, "kv-cache-dtype", &t.settings.kv_cache_dtype, plan->device.processor.sm ? LL_FP8 : LL_F16);
    if (weights_could_fit(plan, &t))
        offer(advice, &t);
}

/* Varies `from` by the widest format that fits. A CPU is offered only what it executes. */
static bool try_narrower_weights(const ll_memory_plan *plan, trial from, ll_advice *advice)
{
    static const ll_format formats[] = {LL_BF16, LL_FP8, LL_INT4};
    uint32_t bits = ll_format_bits(plan->settings.weights ? plan->settings.weights
                                                          : ll_model_weights(&plan->workload->model));
    for (size_t i = 0; i < (plan->device.processor.sm ? LL_COUNT(formats) : 1); i++) {
        trial t = from;
        set_format(&t, "weights", &t.settings.weights, formats[i]);
        if (ll_format_bits(formats[i]) < bits && weights_could_fit(plan, &t) &&
            (offer(advice, &t) || try_shorter(plan, t, advice)))
            return true;
    }
    return false;
}

/* The fewest GPUs that fit; fewer still, with shorter sequences; and past a node's worth, narrower weights.
 */
static void try_more_ranks(const ll_memory_plan *plan, ll_advice *advice)
{
    bool shortened = false;
    bool narrowed = false;
    for (uint32_t ranks = 2; plan->device.processor.sm && ranks <= MOST_RANKS; ranks *= 2) {
        trial t = vary(plan);
        set_count(&t, "tp", &t.settings.tp, ranks);
        if (ranks <= plan->resolved.ranks)
            continue;
        if (weights_could_fit(plan, &t) && offer(advice, &t))
            return;
        shortened = shortened || try_shorter(plan, t, advice);
        narrowed = narrowed || (ranks >= plan->device.gpus_per_node && try_narrower_weights(plan, t, advice));
    }
}

/* The catalog is in order of size. */
static void try_larger_device(const ll_memory_plan *plan, ll_advice *advice)
{
    for (size_t i = 0; plan->device.processor.sm && !plan->settings.budget_bytes && i < ll_catalog_count();
         i++) {
        trial t = vary(plan);
        t.device = ll_catalog_device(i);
        ll_append(t.flags, sizeof t.flags, " --device %s", t.device.name);
        if (ll_settings_budget_bytes(&t.settings, &t.device) > plan->needed_bytes && offer(advice, &t))
            return;
    }
}

static void try_larger_budget(const ll_memory_plan *plan, ll_advice *advice)
{
    trial t = vary(plan);
    uint64_t bytes = plan->needed_bytes + plan->device.driver_bytes / 2;
    if (bytes > plan->device.memory_bytes / 100 * MOST_SAFE_PERCENT)
        return;
    if (plan->settings.budget_bytes) {
        uint32_t mib = 0;
        set_count(&t, "budget", &mib, (uint32_t)ll_ceil_div(bytes, LL_MIB));
        ll_append(t.flags, sizeof t.flags, "MiB");
        t.settings.budget_bytes = mib * LL_MIB;
    } else {
        uint64_t percent = ll_ceil_div(ll_mul(bytes, 100), plan->device.memory_bytes);
        t.settings.gpu_memory_utilization = (double)percent / 100;
        ll_append(t.flags, sizeof t.flags, " --gpu-memory-utilization %s",
                  ll_show_real(t.settings.gpu_memory_utilization).text);
    }
    offer(advice, &t);
}

static void find_cause(const ll_memory_plan *plan, ll_advice *advice)
{
    const ll_totals *totals = &plan->totals;
    uint64_t fixed = totals->device - totals->state;
    ll_shown budget = ll_show_bytes(plan->budget_bytes);
    if (totals->stored > plan->budget_bytes)
        ll_append(advice->cause, sizeof advice->cause, "the weights alone take %s, and the budget is %s",
                  ll_show_bytes(totals->stored).text, budget.text);
    else if (fixed > plan->budget_bytes)
        ll_append(
            advice->cause, sizeof advice->cause,
            "the weights take %s and the activations and the rest %s, which leaves no KV cache in a budget of %s",
            ll_show_bytes(totals->stored).text, ll_show_bytes(fixed - totals->stored).text, budget.text);
    else
        ll_append(advice->cause, sizeof advice->cause,
                  "a sequence of %s tokens needs %s of KV cache, and the budget of %s leaves %s",
                  ll_show_count(ll_plan_longest_tokens(plan)).text,
                  ll_show_bytes(ll_ceil_div(ll_plan_longest_tokens(plan), plan->limits.block_size) *
                                plan->pool.block_bytes)
                      .text,
                  budget.text, ll_show_bytes(totals->state).text);
}

ll_advice ll_advise(const ll_memory_plan *plan)
{
    ll_advice advice = {0};
    if (plan->verdict != LL_FAILS)
        return advice;
    find_cause(plan, &advice);
    try_shorter(plan, vary(plan), &advice);
    try_larger_budget(plan, &advice);
    try_smaller_steps(plan, &advice);
    try_narrower_cache(plan, &advice);
    try_more_ranks(plan, &advice);
    try_narrower_weights(plan, vary(plan), &advice);
    try_larger_device(plan, &advice);
    return advice;
}

ll_status ll_advice_fail(const ll_memory_plan *plan, const ll_advice *advice, ll_error *error)
{
    char remedies[sizeof advice->remedies] = "";
    for (size_t i = 0; i < advice->remedy_count; i++)
        ll_append(remedies, sizeof remedies, "\n  %s with %s", i ? "or" : "it fits", advice->remedies[i]);
    return LL_FAIL(error, LL_DOES_NOT_FIT, "%s does not fit %s: %s%s", plan->workload->name,
                   plan->device.name, advice->cause, remedies);
}
