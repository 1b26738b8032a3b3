/* Different threads may use different handles at once, and then get the answers that one thread gets. */
#include <loadline/loadline.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "tests/support/calls.h"
#include "tests/support/test.h"
#include "tests/support/tiny_model.h"

#define TRAFFIC " requests=30 rate=20 input-tokens=60 output-tokens=9 range-ratio=0.5"

enum {
    COPIES = 2 /* of each job, so that every path also meets itself */
};

/* CUnit is for one thread, so a job only keeps its outcome. */
typedef struct job {
    const struct kind *kind;
    ll_options *options;
    pthread_t thread;
    ll_status status;
    ll_error error;
    double figure;
} job;

typedef struct kind {
    void (*work)(job *j);
    const char *words, *figure;
} kind;

static void plan(job *j)
{
    ll_plan *made = NULL;
    char *json = NULL;
    j->status = ll_plan_create(j->options, &made, &j->error);
    if (j->status == LL_OK)
        j->status = ll_plan_json(made, &json, &j->error);
    j->figure = json ? (uint32_t)ll_hash(LL_HASH_SEED, json, strlen(json)) : 0;
    free(json);
    ll_plan_destroy(made);
}

static void replay(job *j, ll_status (*call)(const ll_options *, ll_results **, ll_error *))
{
    ll_results *results = NULL;
    j->status = call(j->options, &results, &j->error);
    if (j->status == LL_OK)
        j->status = ll_results_figure(results, 0, j->kind->figure, &j->figure, &j->error);
    ll_results_destroy(results);
}

static void simulate(job *j)
{
    replay(j, ll_simulate);
}

static void run(job *j)
{
    replay(j, ll_run);
}

static void pack(job *j)
{
    ll_buffer buffers[40];
    ll_packing packing = {0};
    for (uint64_t i = 0; i < LL_COUNT(buffers); i++)
        buffers[i] = (ll_buffer){.lower = i, .upper = i + 1 + i * i % 7, .bytes = 1 + i * 37 % 11};
    j->status = ll_pack(j->options, buffers, LL_COUNT(buffers), &packing, &j->error);
    j->figure = (double)packing.arena_bytes;
}

static const kind kinds[] = {
    {plan, "workload=smollm2-135m device=l4 engine=vllm", NULL},
    {plan, "workload=tiny device=l4", NULL},
    {plan, "workload=grid:30x30 device=l4", NULL},
    {plan, "workload=graph.graphml device=l4", NULL},
    {simulate, "workload=smollm2-135m device=l4 db=shared.db" TRAFFIC, "ttft_ms.p99"},
    {simulate, "workload=tiny device=l4 trace=trace.csv db=:memory:", "duration_ms"},
    {run, "workload=tiny tokens=5,9,2 threads=2 db=shared.db", "output_tokens"},
    {pack, "effort=100000", NULL},
};

static void *work(void *argument)
{
    job *j = argument;
    j->kind->work(j);
    return NULL;
}

/* The threads go first, so that they also meet in whatever is done only once. */
static void threads_with_their_own_handles_get_the_answers_of_one(void)
{
    static job jobs[COPIES * LL_COUNT(kinds)];
    tiny_checkpoint("llama", "tiny");
    test_write("trace.csv", "arrival_s,input_tokens,output_tokens\n0,20,5\n0.5,30,4\n");
    test_write("graph.graphml", "<graphml><graph edgedefault='directed'><node id='a'/><node id='b'/>"
                                "<edge source='a' target='b'/></graph></graphml>");
    for (size_t i = 0; i < LL_COUNT(jobs); i++)
        jobs[i] = (job){&kinds[i / COPIES], .options = test_options(kinds[i / COPIES].words)};
    for (job *j = jobs; j < jobs + LL_COUNT(jobs); j++)
        REQUIRE(pthread_create(&j->thread, NULL, work, j) == 0);
    for (job *j = jobs; j < jobs + LL_COUNT(jobs); j++)
        CHECK(pthread_join(j->thread, NULL) == 0);
    CHECK_TEXT(test_sql("shared.db", "SELECT count(*) FROM runs"), "4");
    for (job *j = jobs; j < jobs + LL_COUNT(jobs); j++) {
        job alone = {j->kind, .options = j->options};
        work(&alone);
        test_check(j->status == LL_OK, j->error.message, HERE);
        test_check(j->figure > 0 && j->figure == alone.figure, j->kind->words, HERE);
        ll_options_destroy(j->options);
    }
}

const test_case tests[] = {
    TEST(threads_with_their_own_handles_get_the_answers_of_one),
    END_OF_TESTS,
};
