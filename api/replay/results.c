/* Results: their figures by name, and their JSON. */
#include "api/replay/results.h"

#include <math.h>
#include <stdlib.h>

#include "ops/values.h"

static const ll_field identity_fields[] = {
    LL_FIELD(ll_results, run_id),
    LL_NESTED_AS("target", ll_results, plan.target, ll_kernel_target_fields),
    LL_FIELD_AS("device", ll_results, plan.device.name),
    LL_FIELD_AS("calibrated", ll_results, plan.device.calibrated),
    LL_FIELD_AS("correction", ll_results, plan.correction),
    LL_FIELD_AS("refused", ll_results, tally.decisions[LL_TOPOLOGY_REFUSED]),
    LL_FIELD_AS("switches", ll_results, tally.switches),
    LL_FIELD(ll_results, regret),
    LL_FIELD_AS("peak_device_bytes", ll_results, predicted.device_bytes),
    LL_FIELD_AS("kv_pool_tokens", ll_results, plan.kv_pool_tokens),
    LL_END_OF_FIELDS,
};

static const ll_field model_fields[] = {
    LL_NESTED_AS("expected_error", ll_results, plan.device.expected_error, ll_expected_error_fields),
    LL_NESTED(ll_results, time_ms, ll_breakdown_fields),
    LL_END_OF_FIELDS,
};

static const ll_field passes_fields[] = {
    LL_NESTED(ll_dense_passes, prefill, ll_dense_pass_fields),
    LL_NESTED(ll_dense_passes, decode, ll_dense_pass_fields),
    LL_END_OF_FIELDS,
};

/* A run skips idle time, so its duration is the time that it was busy. */
static const ll_field side_fields[] = {
    LL_FIELD(ll_side, device_bytes),
    LL_FIELD_AS("duration_ms", ll_side, summary.busy_ms),
    LL_FIELD_AS("dispatches", ll_side, summary.dispatches),
    LL_FIELD_AS("preemptions", ll_side, summary.preemptions),
    LL_NESTED_AS("ttft_ms", ll_side, summary.ttft_ms, ll_distribution_fields),
    LL_NESTED_AS("tpot_ms", ll_side, summary.tpot_ms, ll_distribution_fields),
    LL_NESTED(ll_side, dense_pass, passes_fields),
    LL_END_OF_FIELDS,
};

static const ll_field error_fields[] = {
    LL_FIELD(ll_relative_error, device_bytes),
    LL_FIELD(ll_relative_error, duration_ms),
    LL_END_OF_FIELDS,
};

static const ll_field run_fields[] = {
    LL_FIELD(ll_results, backend),
    LL_FIELD_AS("kernels", ll_results, machine.kernels),
    LL_FIELD_AS("threads", ll_results, machine.processor.units),
    LL_FIELD_AS("requests", ll_results, measured.summary.requests),
    LL_FIELD_AS("completed", ll_results, measured.summary.completed),
    LL_FIELD_AS("rejected", ll_results, measured.summary.rejected),
    LL_FIELD_AS("output_tokens", ll_results, measured.summary.output_tokens),
    LL_NESTED(ll_results, predicted, side_fields),
    LL_NESTED(ll_results, measured, side_fields),
    LL_NESTED(ll_results, relative_error, error_fields),
    LL_FIELD(ll_results, repriced_ms),
    LL_FIELD(ll_results, verdict),
    LL_END_OF_FIELDS,
};

size_t ll_results_count(const ll_results *results)
{
    size_t count = 0;
    for (; results; results = results->next)
        count++;
    return count;
}

static const ll_results *result_at(const ll_results *results, size_t index)
{
    for (; results && index > 0; index--)
        results = results->next;
    return results;
}

ll_results *ll_results_append(ll_results *last)
{
    last->next = calloc(1, sizeof *last->next);
    if (last->next) {
        last->next->scenario = last->scenario;
        last->next->shares_scenario = true;
    }
    return last->next;
}

bool ll_results_go_by_requests(const ll_results *result)
{
    const ll_traffic *traffic = &result->scenario.traffic;
    return result->predicted.summary.completed && !traffic->concurrency &&
           traffic->requests[traffic->count - 1].arrival_ns > 0;
}

double ll_results_time_ms(const ll_results *result, bool measured)
{
    const ll_summary *summary = measured ? &result->measured.summary : &result->predicted.summary;
    return ll_results_go_by_requests(result) && !isnan(summary->busy_ms) ? summary->request_ms
                                                                         : summary->busy_ms;
}

static bool beats(const ll_results *a, const ll_results *b, bool measured)
{
    uint64_t refused = a->tally.decisions[LL_TOPOLOGY_REFUSED];
    if (refused != b->tally.decisions[LL_TOPOLOGY_REFUSED])
        return refused < b->tally.decisions[LL_TOPOLOGY_REFUSED];
    if (measured && isnan(b->measured.summary.busy_ms))
        return true;
    return ll_results_time_ms(a, measured) < ll_results_time_ms(b, measured);
}

const ll_results *ll_results_winner(const ll_results *results, bool measured)
{
    const ll_results *winner = results;
    for (const ll_results *result = results; result; result = result->next)
        if (result != winner && beats(result, winner, measured))
            winner = result;
    return winner;
}

void ll_results_judge(ll_results *result)
{
    const ll_options *options = result->scenario.options;
    ll_relative_error *off = &result->relative_error;
    off->device_bytes = (double)result->predicted.device_bytes / (double)result->measured.device_bytes - 1;
    off->duration_ms = result->predicted.summary.busy_ms / result->measured.summary.busy_ms - 1;
    bool within = fabs(off->device_bytes) <= options->memory_tolerance &&
                  fabs(off->duration_ms) <= options->time_tolerance;
    result->verdict = within ? "confirmed" : "refuted";
    if (result->machine.emulated) {
        result->verdict = "emulated";
        *off = (ll_relative_error){NAN, NAN};
    }
}

const char *ll_results_verdict(const ll_results *results, size_t index)
{
    const ll_results *result = result_at(results, index);
    return result ? result->verdict : NULL;
}

static bool find_number(const ll_field *fields, const void *record, const char *path, double *number)
{
    ll_field field;
    if (!ll_field_find(fields, path, &field))
        return false;
    ll_value value = ll_field_value(&field, record);
    *number = field.type == LL_FIELD_REAL ? value.real : (double)value.whole;
    return field.type != LL_FIELD_STRING && field.type != LL_FIELD_CHARS;
}

ll_status ll_results_figure(const ll_results *results, size_t index, const char *path, double *value,
                            ll_error *error)
{
    results = result_at(results, index);
    if (!results)
        return LL_REFUSE(error, "there is no result %zu", index);
    bool found =
        find_number(identity_fields, results, path, value) ||
        (results->scenario.kind == LL_WORKLOAD_MODEL && find_number(model_fields, results, path, value)) ||
        (results->details.fields &&
         find_number(results->details.fields, results->details.record, path, value)) ||
        (results->executed ? find_number(run_fields, results, path, value)
                           : find_number(ll_summary_fields, &results->predicted.summary, path, value));
    return found ? LL_OK : LL_REFUSE(error, "the result has no figure \"%.80s\"", path);
}

static void write_simulation(ll_json_writer *json, const ll_results *results)
{
    ll_json_put_fields(json, ll_summary_fields, &results->predicted.summary);
    if (results->plan.settings.stream)
        ll_json_put_record(json, "dense_pass", passes_fields, &results->predicted.dense_pass);
}

static void write_run(ll_json_writer *json, const ll_results *results)
{
    if (results->scenario.kind == LL_WORKLOAD_MODEL)
        ll_json_put(json, "weights",
                    ll_text(results->scenario.workload.checkpoint.count ? "checkpoint" : "seeded"));
    ll_json_put_fields(json, run_fields, results);
    if (results->gpu.total_bytes)
        ll_json_put_record(json, "gpu", ll_gpu_report_fields, &results->gpu);
    if (!results->generated)
        return;
    ll_json_begin_array(json, "generated_tokens");
    for (uint32_t i = 0; i < results->generated_count; i++)
        ll_json_put(json, NULL, ll_whole(results->generated[i]));
    ll_json_end(json);
}

static void write_result(ll_json_writer *json, const ll_results *result)
{
    ll_json_begin_object(json, NULL);
    ll_json_put(json, "policy", ll_text(ll_policy_name(result->policy)));
    ll_json_put_fields(json, identity_fields, result);
    ll_json_begin_line(json, "topologies");
    for (ll_topology topology = 0; topology < LL_TOPOLOGY_REFUSED; topology++)
        if (result->tally.decisions[topology])
            ll_json_put(json, ll_topology_name(topology), ll_whole(result->tally.decisions[topology]));
    ll_json_end(json);
    (result->executed ? write_run : write_simulation)(json, result);
    if (result->scenario.kind == LL_WORKLOAD_MODEL) {
        const ll_device *device = &result->plan.device;
        ll_json_put(json, "scaled_from", ll_text(device->scaled_from[0] ? device->scaled_from : NULL));
        ll_json_put_fields(json, model_fields, result);
    }
    if (result->details.fields)
        ll_json_put_fields(json, result->details.fields, result->details.record);
    if (result->details.write_json)
        result->details.write_json(json, result);
    if (result->scenario.options->explain)
        ll_explanation_write_json(json, &result->explanation);
    ll_json_end(json);
}

static void write_left_out(ll_json_writer *json, uint32_t policies)
{
    ll_json_begin_array(json, "left_out");
    for (ll_policy policy = 0; policy < LL_POLICY_COUNT; policy++)
        if (policies >> policy & 1)
            ll_json_put(json, NULL, ll_text(ll_policy_name(policy)));
    ll_json_end(json);
}

ll_status ll_results_write_json(void *results, FILE *stream, ll_error *error)
{
    const ll_results *first = results;
    (void)error;
    ll_json_writer json = {.stream = stream};
    ll_json_begin_object(&json, NULL);
    if (first->left_out)
        write_left_out(&json, first->left_out);
    ll_json_begin_array(&json, "results");
    for (const ll_results *result = first; result; result = result->next)
        write_result(&json, result);
    ll_json_end(&json);
    ll_json_put(&json, "predicted_winner", ll_text(ll_policy_name(ll_results_winner(first, false)->policy)));
    if (first->executed)
        ll_json_put(&json, "measured_winner",
                    ll_text(ll_policy_name(ll_results_winner(first, true)->policy)));
    ll_json_end(&json);
    return LL_OK;
}

ll_status ll_results_json(const ll_results *results, char **json, ll_error *error)
{
    size_t size = 0;
    *json = NULL;
    return ll_write_memory("results.json", ll_results_write_json, (void *)results, json, &size, error);
}

void ll_results_destroy(ll_results *results)
{
    while (results) {
        ll_results *next = results->next;
        free(results->generated);
        free(results->details.record);
        ll_memory_plan_free(&results->plan);
        if (!results->shares_scenario)
            ll_scenario_free(&results->scenario);
        free(results);
        results = next;
    }
}
