/* Results: their list, their ranking and their verdicts. */
#include "api/replay/results.h"

#include <math.h>
#include <stdlib.h>

size_t ll_results_count(const ll_results *results)
{
    size_t count = 0;
    for (; results; results = results->next)
        count++;
    return count;
}

const ll_results *ll_results_at(const ll_results *results, size_t index)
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

const ll_results *ll_results_fixed_winner(const ll_results *results, bool measured)
{
    const ll_results *winner = NULL;
    size_t count = 0;
    for (const ll_results *result = results; result; result = result->next)
        if (result->policy < LL_TOPOLOGY_COUNT && (count++ == 0 || beats(result, winner, measured)))
            winner = result;
    return count > 1 ? winner : NULL;
}

void ll_results_begin_measurement(ll_results *result, const ll_machine *machine)
{
    result->executed = true;
    result->backend = machine->backend->name;
    result->machine = machine->info;
    result->measured.summary = ll_summary_blank();
    result->relative_error = (ll_relative_error){NAN, NAN};
    result->repriced_ms = NAN;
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
    const ll_results *result = ll_results_at(results, index);
    return result ? result->verdict : NULL;
}

void ll_results_destroy(ll_results *results)
{
    while (results) {
        ll_results *next = results->next;
        free(results->generated);
        ll_memory_plan_free(&results->plan);
        if (!results->shares_scenario)
            ll_scenario_free(&results->scenario);
        free(results);
        results = next;
    }
}
