/* Applying a correction. */
#include "planner/devices/correction.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "planner/plan.h"

const ll_field ll_correction_fields[] = {
    LL_FIELD(ll_correction, source),
    LL_FIELD(ll_correction, deployment),
    LL_FIELD(ll_correction, planned_weights_bytes),
    LL_FIELD(ll_correction, logged_weights_bytes),
    LL_FIELD(ll_correction, planned_cache_bytes),
    LL_FIELD(ll_correction, logged_cache_bytes),
    LL_FIELD(ll_correction, step_factor),
    LL_FIELD(ll_correction, request_ns),
    LL_END_OF_FIELDS,
};

ll_deployment_name ll_deployment_of(const ll_memory_plan *plan)
{
    const ll_model *model = &plan->workload->model;
    const ll_plan_settings *settings = &plan->settings;
    ll_deployment_name name = {""};
    ll_append(name.text, sizeof name.text, "%s, %.1fB parameters in %u layers, %s",
              ll_engine_show(settings->engine).text, (double)plan->graph.parameters / 1e9, model->layers,
              plan->target.quant);
    if (settings->expert_weights)
        ll_append(name.text, sizeof name.text, " with %s experts", ll_format_name(settings->expert_weights));
    ll_append(name.text, sizeof name.text, ", tp %u pp %u dp %u ep %u%s", ll_settings_tp(settings),
              ll_settings_pp(settings), ll_settings_dp(settings), ll_settings_expert_ranks(settings),
              settings->enforce_eager ? ", eager" : "");
    return name;
}

const ll_correction *ll_correction_for(const ll_memory_plan *plan)
{
    const ll_correction *correction = &plan->device.correction;
    bool applies = correction->source[0] && plan->workload &&
                   strcmp(correction->deployment, ll_deployment_of(plan).text) == 0;
    return applies ? correction : NULL;
}

/* It moves a figure, and leaves that figure's range and basis as they are. */
static ll_estimate shift(double planned, double logged)
{
    return ll_exactly(isnan(logged - planned) ? 0 : logged - planned);
}

/* What the cache lost to anything but the weights counts as lying outside torch. */
void ll_correct_account(ll_memory_plan *plan)
{
    const ll_correction *c = ll_correction_for(plan);
    if (!c)
        return;
    ll_overheads *o = &plan->account.overheads;
    ll_estimate weights = shift(c->planned_weights_bytes, c->logged_weights_bytes);
    ll_estimate cache = isnan(c->logged_cache_bytes) ? ll_times(weights, -1)
                                                     : shift(c->planned_cache_bytes, c->logged_cache_bytes);
    o->stored = ll_plus(o->stored, weights);
    o->weights = ll_plus(o->weights, weights);
    ll_estimate outside = ll_minus(o->non_torch, ll_plus(weights, cache));
    o->non_torch = ll_larger(outside, ll_exactly(0));
    o->activations = ll_larger(ll_plus(o->activations, ll_exactly(fmin(outside.value, 0))), ll_exactly(0));
    plan->account.cache = ll_plus(plan->account.cache, cache);
}
