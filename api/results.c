/* Results: their figures by name, and their JSON. */
#include "api/results.h"

#include <stdlib.h>

#include "base/json_writer.h"
#include "ops/values.h"

static const ll_field identity_fields[] = {
    LL_FIELD(ll_results, run_id),
    LL_NESTED_AS("target", ll_results, plan.target, ll_kernel_target_fields),
    LL_FIELD_AS("device", ll_results, plan.device.name),
    LL_FIELD_AS("calibrated", ll_results, plan.device.calibrated),
    LL_FIELD_AS("kv_pool_tokens", ll_results, plan.kv_pool_tokens),
    LL_END_OF_FIELDS,
};

static const ll_field passes_fields[] = {
    LL_NESTED(struct ll_passes, prefill, ll_dense_pass_fields),
    LL_NESTED(struct ll_passes, decode, ll_dense_pass_fields),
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
    return results ? 1 : 0;
}

const char *ll_results_verdict(const ll_results *results, size_t index)
{
    return index < ll_results_count(results) ? results->verdict : NULL;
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
    if (index >= ll_results_count(results))
        return LL_REFUSE(error, "there is no result %zu", index);
    bool found =
        find_number(identity_fields, results, path, value) ||
        (results->executed ? find_number(run_fields, results, path, value)
                           : find_number(ll_summary_fields, &results->predicted.summary, path, value));
    return found ? LL_OK : LL_REFUSE(error, "the result has no figure \"%.80s\"", path);
}

/* Every step of a model without experts takes its policy's one topology. */
static void write_simulation(ll_json_writer *json, const ll_results *results)
{
    ll_json_put_fields(json, ll_summary_fields, &results->predicted.summary);
    ll_json_begin_line(json, "topologies");
    ll_json_put(json, results->policy->topology, ll_whole(results->predicted.summary.dispatches));
    ll_json_end(json);
    ll_json_put(json, "refused", ll_whole(0));
    ll_json_put(json, "switches", ll_whole(0));
}

static void write_run(ll_json_writer *json, const ll_results *results)
{
    ll_json_put(json, "weights",
                ll_text(results->scenario.workload.checkpoint.count ? "checkpoint" : "seeded"));
    ll_json_put_fields(json, run_fields, results);
    if (!results->generated)
        return;
    ll_json_begin_array(json, "generated_tokens");
    for (uint32_t i = 0; i < results->generated_count; i++)
        ll_json_put(json, NULL, ll_whole(results->generated[i]));
    ll_json_end(json);
}

ll_status ll_results_write_json(void *results, FILE *stream, ll_error *error)
{
    const ll_results *source = results;
    (void)error;
    ll_json_writer json = {.stream = stream};
    ll_json_begin_object(&json, NULL);
    ll_json_begin_array(&json, "results");
    ll_json_begin_object(&json, NULL);
    ll_json_put_fields(&json, identity_fields, source);
    ll_json_put(&json, "policy", ll_text(source->policy->name));
    (source->executed ? write_run : write_simulation)(&json, source);
    ll_json_end(&json);
    ll_json_end(&json);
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
    if (!results)
        return;
    free(results->generated);
    ll_memory_plan_free(&results->plan);
    ll_scenario_free(&results->scenario);
    free(results);
}
