/* Summing up a replay. */
#include "sim/summary.h"

#include <math.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/statistics.h"

/* Of the time over which the requests arrive, the wait in the queue at its end that counts as overload. */
#define BURST_QUEUE_SHARE 0.05   /* where a burst may have left it */
#define LASTING_QUEUE_SHARE 0.01 /* where the queue has not cleared once in the second half */

const ll_field ll_distribution_fields[] = {
    LL_FIELD(ll_distribution, mean),
    LL_FIELD(ll_distribution, p50),
    LL_FIELD(ll_distribution, p90),
    LL_FIELD(ll_distribution, p99),
    LL_END_OF_FIELDS,
};

const ll_field ll_summary_fields[] = {
    LL_FIELD(ll_summary, requests),
    LL_FIELD(ll_summary, completed),
    LL_FIELD(ll_summary, rejected),
    LL_FIELD(ll_summary, rejected_too_long),
    LL_FIELD(ll_summary, rejected_empty),
    LL_FIELD(ll_summary, input_tokens),
    LL_FIELD(ll_summary, output_tokens),
    LL_FIELD(ll_summary, cached_tokens),
    LL_FIELD(ll_summary, gpus),
    LL_FIELD(ll_summary, dispatches),
    LL_FIELD(ll_summary, prefill_dispatches),
    LL_FIELD(ll_summary, preemptions),
    LL_FIELD(ll_summary, peak_kv_tokens),
    LL_FIELD(ll_summary, duration_ms),
    LL_FIELD(ll_summary, busy_ms),
    LL_FIELD(ll_summary, output_tokens_per_s),
    LL_NESTED(ll_summary, ttft_ms, ll_distribution_fields),
    LL_NESTED(ll_summary, tpot_ms, ll_distribution_fields),
    LL_NESTED(ll_summary, queue_ms, ll_distribution_fields),
    LL_FIELD(ll_summary, handover_ms),
    LL_FIELD(ll_summary, accepted_drafts),
    LL_FIELD(ll_summary, overloaded),
    LL_END_OF_FIELDS,
};

ll_summary ll_summary_blank(void)
{
    return (ll_summary){.duration_ms = NAN,
                        .busy_ms = NAN,
                        .request_ms = NAN,
                        .output_tokens_per_s = NAN,
                        .ttft_ms = LL_NO_DISTRIBUTION,
                        .tpot_ms = LL_NO_DISTRIBUTION,
                        .queue_ms = LL_NO_DISTRIBUTION,
                        .handover_ms = NAN,
                        .accepted_drafts = NAN};
}

double ll_queue_ms(const ll_request *request, const ll_outcome *outcome)
{
    (void)request;
    return outcome->fate == LL_SERVED ? ll_milliseconds(outcome->queued_ns) : NAN;
}

double ll_ttft_ms(const ll_request *request, const ll_outcome *outcome)
{
    (void)request;
    return outcome->fate == LL_SERVED ? ll_milliseconds(outcome->first_token_ns - outcome->arrival_ns) : NAN;
}

double ll_tpot_ms(const ll_request *request, const ll_outcome *outcome)
{
    if (outcome->fate != LL_SERVED || request->output_tokens < 2)
        return NAN;
    return ll_milliseconds(outcome->finished_ns - outcome->first_token_ns) / (request->output_tokens - 1);
}

static ll_distribution distribute(const ll_traffic *traffic, const ll_outcome *outcomes,
                                  ll_latency_fn *latency, double *values)
{
    size_t count = 0;
    double sum = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        values[count] = latency(&traffic->requests[i], &outcomes[i]);
        if (!isnan(values[count]))
            sum += values[count++];
    }
    if (count == 0)
        return LL_NO_DISTRIBUTION;
    static const double shares[] = {0.5, 0.9, 0.99};
    double at[LL_COUNT(shares)];
    ll_select_percentiles(values, count, shares, LL_COUNT(shares), at);
    return (ll_distribution){sum / (double)count, at[0], at[1], at[2]};
}

static bool all_waited(const ll_outcome *first, const ll_outcome *end, uint64_t least_ns)
{
    while (first < end && (first->fate != LL_SERVED || first->queued_ns > least_ns))
        first++;
    return first == end;
}

/* Whether the last tenth of the requests queued, on average, for more than a share of the time over which all
 * of them arrived, beyond the two steps that any arrival may have to wait out. */
static bool is_overloaded(const ll_traffic *traffic, const ll_replay *replay)
{
    double span_ms = ll_milliseconds(traffic->requests[traffic->count - 1].arrival_ns);
    if (traffic->concurrency > 0 || span_ms == 0)
        return false;
    uint64_t usual_ns = 2 * replay->longest_prefill_ns;
    bool persists =
        all_waited(replay->outcomes + traffic->count / 2, replay->outcomes + traffic->count, usual_ns);
    double allowed_ms =
        span_ms * (persists ? LASTING_QUEUE_SHARE : BURST_QUEUE_SHARE) + ll_milliseconds(usual_ns);
    double excess_ms = 0;
    for (size_t i = traffic->count * 9 / 10; i < traffic->count; i++)
        if (replay->outcomes[i].fate == LL_SERVED)
            excess_ms += ll_milliseconds(replay->outcomes[i].queued_ns) - allowed_ms;
    return excess_ms > 0;
}

static void count_outcomes(const ll_traffic *traffic, const ll_outcome *outcomes, ll_summary *summary)
{
    double all_ms = 0;
    for (size_t i = 0; i < traffic->count; i++) {
        summary->rejected_too_long += outcomes[i].fate == LL_TOO_LONG;
        summary->rejected_empty += outcomes[i].fate == LL_EMPTY;
        if (outcomes[i].fate != LL_SERVED)
            continue;
        summary->completed++;
        summary->input_tokens += traffic->requests[i].input_tokens;
        summary->output_tokens += traffic->requests[i].output_tokens;
        summary->cached_tokens += outcomes[i].cached_tokens;
        summary->preemptions += outcomes[i].preemptions;
        all_ms += ll_milliseconds(outcomes[i].finished_ns - outcomes[i].arrival_ns);
    }
    summary->request_ms = summary->completed ? all_ms / (double)summary->completed : NAN;
    summary->rejected = summary->rejected_too_long + summary->rejected_empty;
}

ll_status ll_summarize(const ll_replay_setup *setup, const ll_replay *replay, ll_summary *summary,
                       ll_error *error)
{
    const ll_traffic *traffic = setup->traffic;
    double *values = ll_array(traffic->count, sizeof *values);
    if (!values)
        return LL_NO_MEMORY(error);
    *summary = (ll_summary){
        .requests = traffic->count,
        .dispatches = replay->prefill_steps + replay->decode_steps,
        .prefill_dispatches = replay->prefill_steps,
        .peak_kv_tokens = replay->peak_kv_tokens,
        .gpus = ll_replay_gpus(setup),
        .handover_ms = replay->handover_ns / LL_NS_PER_MS,
        .accepted_drafts = replay->accepted_drafts,
        .duration_ms = ll_milliseconds(replay->end_ns),
        .busy_ms = ll_milliseconds(replay->busy_ns),
        .overloaded = is_overloaded(traffic, replay),
    };
    count_outcomes(traffic, replay->outcomes, summary);
    summary->output_tokens_per_s =
        replay->end_ns ? (double)summary->output_tokens * 1000 / summary->duration_ms : 0;
    summary->ttft_ms = distribute(traffic, replay->outcomes, ll_ttft_ms, values);
    summary->tpot_ms = distribute(traffic, replay->outcomes, ll_tpot_ms, values);
    summary->queue_ms = distribute(traffic, replay->outcomes, ll_queue_ms, values);
    free(values);
    return LL_OK;
}
