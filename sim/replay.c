/* The replay loop. Time is whole nanoseconds, and idle time is skipped. */
#include "sim/replay.h"

#include "base/array.h"
#include "base/size.h"
#include "sim/scheduler.h"

#define NEVER UINT64_MAX

typedef struct loop {
    const ll_replay_setup *setup;
    ll_replay *replay;
    ll_scheduler scheduler;
    uint64_t now_ns;
} loop;

/* In a closed loop, a request arrives as soon as a client is free. */
static uint64_t next_arrival_ns(const loop *l)
{
    const ll_traffic *traffic = l->setup->traffic;
    const ll_scheduler *scheduler = &l->scheduler;
    if (scheduler->arrived == traffic->count)
        return NEVER;
    if (traffic->concurrency == 0)
        return traffic->requests[scheduler->arrived].arrival_ns;
    return scheduler->arrived - scheduler->ended < traffic->concurrency ? l->now_ns : NEVER;
}

static void receive(loop *l)
{
    for (uint64_t at = next_arrival_ns(l); at <= l->now_ns; at = next_arrival_ns(l)) {
        const ll_request *request = &l->setup->traffic->requests[l->scheduler.arrived];
        ll_scheduler_arrive(&l->scheduler, at, ll_request_fate(request, l->setup->longest_tokens));
    }
}

static ll_status log_dispatch(const loop *l, const ll_step *step, uint64_t predicted_ns, uint64_t measured_ns,
                              ll_error *error)
{
    ll_replay *replay = l->replay;
    if (!LL_RESERVE(replay->dispatches, replay->dispatch_capacity, replay->dispatch_count + 1))
        return LL_NO_MEMORY(error);
    ll_rows rows = ll_step_rows(step);
    replay->dispatches[replay->dispatch_count++] = (ll_dispatch_log){
        .start_ns = l->now_ns,
        .predicted_ns = predicted_ns,
        .measured_ns = measured_ns,
        .sequences = step->sequence_count,
        .tokens = rows.tokens,
        .outputs = rows.outputs,
        .waiting = (uint32_t)(l->scheduler.arrived - l->scheduler.ended - step->sequence_count),
        .kv_blocks = ll_kv_pool_used(&l->scheduler.pool),
    };
    return LL_OK;
}

static ll_status take(loop *l, const ll_scheduled *next, ll_error *error)
{
    const ll_replay_setup *setup = l->setup;
    ll_replay *replay = l->replay;
    ll_stride most = {setup->keeps_dispatches ? 1 : next->most_steps, next_arrival_ns(l) - l->now_ns};
    ll_stride taken;
    LL_TRY(setup->stepper.advance(setup->stepper.self, &next->step, most, &taken, error));
    ll_stride priced = taken;
    if (setup->pricer.advance)
        LL_TRY(setup->pricer.advance(setup->pricer.self, &next->step, (ll_stride){taken.steps, NEVER},
                                     &priced, error));
    if (setup->keeps_dispatches)
        LL_TRY(log_dispatch(l, &next->step, priced.ns, setup->pricer.advance ? taken.ns : 0, error));

    l->now_ns = ll_add(l->now_ns, taken.ns);
    if (l->now_ns > INT64_MAX)
        return LL_REFUSE(error, "the replay lasts more than 292 years, which overflows its clock");
    *(next->prefills ? &replay->prefill_steps : &replay->decode_steps) += taken.steps;
    replay->longest_prefill_ns = ll_max(replay->longest_prefill_ns, next->prefills ? taken.ns : 0);
    replay->busy_ns += taken.ns;
    replay->priced_ns += priced.ns;
    replay->end_ns = l->now_ns;
    return ll_scheduler_complete(&l->scheduler, taken.steps, l->now_ns, error);
}

static ll_status serve(loop *l, ll_error *error)
{
    size_t count = l->setup->traffic->count;
    while (l->scheduler.ended < count) {
        ll_scheduled next;
        receive(l);
        LL_TRY(ll_scheduler_next(&l->scheduler, l->now_ns, &next, error));
        if (next.step.sequence_count > 0)
            LL_TRY(take(l, &next, error));
        else if (l->scheduler.ended < l->scheduler.arrived)
            return LL_FAIL(error, LL_DOES_NOT_FIT, "the KV pool cannot hold one request");
        else
            l->now_ns = next_arrival_ns(l);
        ll_progress_report(l->setup->progress, l->setup->pricer.advance ? "running" : "simulating",
                           l->scheduler.ended, count);
    }
    l->replay->peak_blocks = l->scheduler.pool.peak;
    return LL_OK;
}

ll_status ll_replay_run(const ll_replay_setup *setup, ll_replay *replay, ll_error *error)
{
    *replay = (ll_replay){.outcomes = ll_array(setup->traffic->count, sizeof *replay->outcomes)};
    if (!replay->outcomes)
        return LL_NO_MEMORY(error);
    loop l = {.setup = setup, .replay = replay};
    ll_status status = ll_scheduler_init(&l.scheduler, &setup->limits, setup->blocks,
                                         setup->traffic->requests, replay->outcomes, error);
    if (status == LL_OK)
        status = serve(&l, error);
    ll_scheduler_free(&l.scheduler);
    return status;
}

void ll_replay_free(ll_replay *replay)
{
    free(replay->outcomes);
    free(replay->dispatches);
    *replay = (ll_replay){0};
}
