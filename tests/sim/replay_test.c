/* The scheduler and the replay loop, under a stepper that checks every step. */
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/random.h"
#include "base/text.h"
#include "sim/summary.h"
#include "tests/support/test.h"

enum {
    MS = 1000000,
    MOST_REQUESTS = 40,
    MOST_SLOTS = 1024
};

/* A step takes a millisecond. The cache remembers which token each slot holds. */
typedef struct witness {
    ll_replay_setup setup;
    char log[512]; /* REQUEST:CONTEXT+NEW for each sequence, and | after each step */
    uint32_t cache[MOST_SLOTS];
    uint32_t outputs[MOST_REQUESTS];
    size_t faults;
} witness;

static void watch_sequence(witness *w, const ll_sequence *sequence)
{
    uint32_t block_size = w->setup.limits.block_size;
    uint32_t end = sequence->context + sequence->new_tokens;
    for (uint32_t position = 0; position < end; position++) {
        uint32_t block = sequence->blocks[position / block_size];
        REQUIRE(block < w->setup.blocks);
        uint32_t *slot = &w->cache[block * block_size + position % block_size];
        uint32_t token = sequence->request << 16 | (position + 1);
        w->faults += position < sequence->context && *slot != token;
        *slot = token;
    }
    uint32_t known =
        w->setup.traffic->requests[sequence->request].input_tokens + w->outputs[sequence->request];
    w->faults += sequence->new_tokens == 0 || end > known || sequence->outputs != (end == known);
    w->outputs[sequence->request] += sequence->outputs;
    ll_append(w->log, sizeof w->log, "%u:%u+%u ", sequence->request, sequence->context, sequence->new_tokens);
}

static ll_status watch(void *self, const ll_step *step, ll_stride most, ll_stride *taken, ll_error *error)
{
    witness *w = self;
    (void)most, (void)error;
    w->faults += step->sequence_count > w->setup.limits.sequences ||
                 ll_step_rows(step).tokens > w->setup.limits.tokens;
    for (uint32_t i = 0; i < step->sequence_count; i++)
        watch_sequence(w, &step->sequences[i]);
    ll_append(w->log, sizeof w->log, "| ");
    *taken = (ll_stride){1, MS};
    return LL_OK;
}

static ll_status stride(void *self, const ll_step *step, ll_stride most, ll_stride *taken, ll_error *error)
{
    (void)self, (void)step, (void)error;
    for (*taken = (ll_stride){1, MS}; taken->steps < most.steps && taken->ns < most.ns; taken->steps++)
        taken->ns += MS;
    return LL_OK;
}

static ll_summary replay_with(witness *w, const ll_traffic *traffic, ll_limits limits, uint32_t blocks,
                              ll_replay *replay)
{
    ll_summary summary;
    *w = (witness){
        .setup = {
            traffic, limits, blocks, limits.length, {.advance = watch, .self = w}, {0}, false, {NULL, NULL}}};
    REQUIRE_OK(ll_replay_run(&w->setup, replay, &test_error));
    REQUIRE_OK(ll_summarize(&w->setup, replay, &summary, &test_error));
    CHECK_EQUAL(w->faults, 0);
    return summary;
}

static ll_summary check_steps(ll_traffic traffic, ll_limits limits, uint32_t blocks, const char *log)
{
    witness w;
    ll_replay replay;
    ll_summary summary = replay_with(&w, &traffic, limits, blocks, &replay);
    if (log)
        CHECK_TEXT(w.log, log);
    ll_replay_free(&replay);
    return summary;
}

static void a_long_prompt_is_chunked_beside_running_decodes(void)
{
    ll_request requests[] = {{0, 3, 4, 0}, {MS / 2, 10, 2, 0}};
    ll_summary s = check_steps((ll_traffic){requests, 2, true, 0},
                               (ll_limits){.tokens = 5, .sequences = 4, .length = 64, .block_size = 4}, 16,
                               "0:0+3 | 0:3+1 1:0+4 | 0:4+1 1:4+4 | 0:5+1 1:8+2 | 1:10+1 | ");
    CHECK(s.dispatches == 5 && s.prefill_dispatches == 4 && s.output_tokens == 6 && s.duration_ms == 5);
    CHECK(s.ttft_ms.mean == (1 + 3.5) / 2 && s.tpot_ms.p99 == 1 && s.queue_ms.mean == 0.25);
    CHECK_NEAR(s.ttft_ms.p90, 3.25, 1e-12);
}

static void the_youngest_is_preempted_and_recomputed(void)
{
    ll_request requests[] = {{0, 3, 4, 0}, {0, 3, 3, 0}};
    ll_summary s = check_steps((ll_traffic){requests, 2, true, 0},
                               (ll_limits){.tokens = 16, .sequences = 4, .length = 8, .block_size = 4}, 2,
                               "0:0+3 1:0+3 | 0:3+1 1:3+1 | 0:4+1 | 0:5+1 | 1:0+5 | ");
    CHECK(s.preemptions == 1 && s.completed == 2 && s.peak_kv_tokens == 8 && s.ttft_ms.p99 == 1);
}

static void a_closed_loop_sends_when_a_request_ends_or_is_rejected(void)
{
    ll_request requests[] = {{0, 1, 1, 0}, {0, 2, 3, 0}, {0, 7, 2, 0}, {0, 0, 2, 0}, {0, 7, 1, 0}};
    ll_summary s = check_steps((ll_traffic){requests, 5, false, 2},
                               (ll_limits){.tokens = 16, .sequences = 4, .length = 8, .block_size = 4}, 8,
                               "0:0+1 1:0+2 | 1:2+1 4:0+7 | 1:3+1 | ");
    CHECK(s.completed == 3 && s.rejected == 2 && s.rejected_too_long == 1 && s.rejected_empty == 1 &&
          s.ttft_ms.p99 == 1);
}

static void idle_time_passes_without_work(void)
{
    ll_request requests[] = {{0, 1, 1, 0}, {UINT64_C(100) * MS, 1, 1, 0}, {UINT64_C(500) * MS, 9, 9, 0}};
    ll_summary s = check_steps((ll_traffic){requests, 3, true, 0},
                               (ll_limits){.tokens = 4, .sequences = 4, .length = 8, .block_size = 4}, 8,
                               "0:0+1 | 1:0+1 | ");
    CHECK(s.duration_ms == 101 && s.busy_ms == 2 && isnan(s.tpot_ms.mean));
}

static void arrivals_faster_than_service_overload_it(void)
{
    for (uint64_t gap_ms = 3; gap_ms <= 5; gap_ms += 2) {
        ll_request requests[MOST_REQUESTS];
        for (size_t i = 0; i < MOST_REQUESTS; i++)
            requests[i] = (ll_request){i * gap_ms * MS, 1, 4, 0};
        ll_summary s =
            check_steps((ll_traffic){requests, MOST_REQUESTS, true, 0},
                        (ll_limits){.tokens = 1, .sequences = 1, .length = 8, .block_size = 4}, 8, NULL);
        CHECK_EQUAL(s.overloaded, gap_ms < 4);
    }
}

static void check_strides_change_nothing(const witness *w, const ll_replay *single)
{
    ll_replay_setup setup = w->setup;
    ll_replay strided;
    setup.stepper.advance = stride;
    REQUIRE_OK(ll_replay_run(&setup, &strided, &test_error));
    CHECK(memcmp(strided.outcomes, single->outcomes, setup.traffic->count * sizeof *single->outcomes) == 0);
    CHECK(strided.decode_steps == single->decode_steps && strided.peak_blocks == single->peak_blocks);
    ll_replay_free(&strided);
}

static void random_traffic_is_served_whole_and_strides_change_nothing(void)
{
    ll_random random = {3};
    uint64_t preemptions = 0;
    for (int trial = 0; trial < 400; trial++) {
        ll_request requests[MOST_REQUESTS];
        ll_traffic traffic = {requests, ll_random_between(&random, 1, MOST_REQUESTS), true,
                              trial % 3 ? 0 : ll_random_between(&random, 1, 9)};
        for (size_t i = 0; i < traffic.count; i++) {
            requests[i].arrival_ns =
                i ? requests[i - 1].arrival_ns + ll_random_between(&random, 0, 20) * UINT64_C(500000) : 0;
            requests[i].input_tokens = ll_random_between(&random, 0, 30);
            requests[i].output_tokens = ll_random_between(&random, 0, 40);
        }
        ll_limits limits = {.sequences = ll_random_between(&random, 1, 8), .length = 60};
        limits.tokens = ll_random_between(&random, limits.sequences, 40);
        limits.block_size = ll_random_between(&random, 1, 9);
        witness w;
        ll_replay replay;
        ll_summary s = replay_with(&w, &traffic, limits,
                                   ll_random_between(&random, 70, 200) / limits.block_size, &replay);
        for (size_t i = 0; i < traffic.count; i++)
            CHECK_EQUAL(w.outputs[i], replay.outcomes[i].fate == LL_SERVED ? requests[i].output_tokens : 0);
        CHECK_EQUAL(s.completed + s.rejected, traffic.count);
        check_strides_change_nothing(&w, &replay);
        preemptions += s.preemptions;
        ll_replay_free(&replay);
    }
    CHECK(preemptions > 100);
}

const test_case tests[] = {
    TEST(a_long_prompt_is_chunked_beside_running_decodes),
    TEST(the_youngest_is_preempted_and_recomputed),
    TEST(a_closed_loop_sends_when_a_request_ends_or_is_rejected),
    TEST(idle_time_passes_without_work),
    TEST(arrivals_faster_than_service_overload_it),
    TEST(random_traffic_is_served_whole_and_strides_change_nothing),
    END_OF_TESTS,
};
