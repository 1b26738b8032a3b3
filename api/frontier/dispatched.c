/* Results of dispatches: their JSON, and their way into the store. */
#include "api/frontier/dispatched.h"

#include <math.h>

#include "base/clock.h"

static const ll_field traversal_fields[] = {
    LL_FIELD(ll_traversal_figures, source),         LL_FIELD(ll_traversal_figures, nodes),
    LL_FIELD(ll_traversal_figures, edges),          LL_FIELD(ll_traversal_figures, reached),
    LL_FIELD(ll_traversal_figures, levels),         LL_FIELD(ll_traversal_figures, largest_frontier),
    LL_FIELD(ll_traversal_figures, edges_examined), LL_END_OF_FIELDS,
};

static const ll_field graph_fields[] = {
    LL_NESTED(ll_dispatch_details, frontier, traversal_fields),
    LL_FIELD(ll_dispatch_details, traversals),
    LL_FIELD(ll_dispatch_details, igraph_ms),
    LL_END_OF_FIELDS,
};

static const ll_field hints_fields[] = {LL_FIELD(ll_dispatch_details, queues_inferred), LL_END_OF_FIELDS};

static void write_details(ll_json_writer *json, const ll_results *result)
{
    const ll_dispatch_details *details = ll_details_of(result);
    if (details->is_tuned) {
        ll_json_begin_object(json, "tuning");
        ll_json_put_fields(json, ll_tuning_fields, &details->tuning);
        ll_json_end(json);
    }
}

ll_status ll_dispatched_target(const ll_device *device, const char *name, ll_memory_plan *plan,
                               ll_error *error)
{
    /* Only the rates of a traversal bear on this work, so they alone make the device a calibrated one. */
    plan->device = *device;
    ll_device_clear_constants(&plan->device);
    plan->device.calibrated = device->frontier.calibrated;
    char arch[16] = "cpu";
    if (device->processor.sm)
        snprintf(arch, sizeof arch, "sm_%u", device->processor.sm);
    return ll_kernel_target_init(&plan->target, arch, name, "u32", error);
}

ll_status ll_dispatched_begin(ll_session *session, ll_policy policy, const char *name, ll_ledger *ledger,
                              ll_error *error)
{
    LL_TRY(ll_session_begin(session, policy, error));
    ll_results *result = session->results;
    const ll_scenario *scenario = &result->scenario;
    ll_dispatch_details *details = calloc(1, sizeof *details);
    if (!details)
        return LL_NO_MEMORY(error);
    details->igraph_ms = NAN;
    result->details = (ll_result_details){
        details, scenario->kind == LL_WORKLOAD_GRAPH ? graph_fields : hints_fields, write_details};
    result->verdict = "simulated";
    *ledger = ll_ledger_for(policy, &scenario->options->thresholds);
    ledger->explanation = scenario->options->explain ? &result->explanation : NULL;
    return ll_dispatched_target(&scenario->device, name, &result->plan, error);
}

static ll_dispatch_record describe(void *source, size_t index)
{
    const ll_kept_dispatches *kept = source;
    const ll_scheduled *scheduled = &kept->scheduled[index];
    return (ll_dispatch_record){
        .queue_len = kept->priced[index].record.queue_len,
        .hints = kept->priced[index].record.hints,
        .topology = ll_topology_name(scheduled->decision.topology),
        .rule = scheduled->decision.rule,
        .start_ns = scheduled->start_ns,
        .predicted_ns = scheduled->ns,
        .measured_ns = kept->measured_ns ? kept->measured_ns[index] : 0,
    };
}

static ll_status save(const ll_session *session, ll_kept_dispatches kept, const ll_measurement *measurement,
                      ll_error *error)
{
    const ll_results *result = session->results;
    size_t count = result->scenario.options->record >= LL_RECORD_DISPATCHES ? kept.count : 0;
    ll_saved_replay saved = {
        .plan = &result->plan,
        .policy = result->policy,
        .tally = &result->tally,
        .dispatches = &(ll_saved_dispatches){kept.nodes, kept.node_count, count, describe, &kept},
        .summary = measurement ? &result->measured.summary : &result->predicted.summary,
    };
    return measurement ? ll_store_save_measurement(session->store, result->run_id, measurement, &saved, error)
                       : ll_session_commit(session, &saved, error);
}

ll_status ll_dispatched_commit(ll_session *session, const ll_ledger *ledger, ll_kept_dispatches kept,
                               ll_error *error)
{
    const ll_distribution none = {NAN, NAN, NAN, NAN};
    ll_results *result = session->results;
    result->tally = ledger->tally;
    result->predicted.device_bytes = result->plan.totals.device;
    result->predicted.summary = (ll_summary){
        .dispatches = ledger->dispatches,
        .duration_ms = ll_milliseconds(ledger->clock_ns - ledger->first_ns),
        .busy_ms = ll_milliseconds(ledger->busy_ns),
        .ttft_ms = none,
        .tpot_ms = none,
        .queue_ms = none,
    };
    return save(session, kept, NULL, error);
}

ll_status ll_dispatched_conclude(const ll_session *session, ll_kept_dispatches kept, ll_error *error)
{
    const ll_results *result = session->results;
    ll_measurement measurement = {result->backend,     result->machine.kernels, result->measured.device_bytes,
                                  result->repriced_ms, result->verdict,         NULL};
    return save(session, kept, &measurement, error);
}
