/* Searching a space, and saying what comes nearest if nothing in it will do. */
#include <math.h>

#include "api/sizing/candidates.h"
#include "api/sizing/sizing.h"
#include "base/array.h"
#include "base/size.h"
#include "planner/advice/verdict.h"

/* The nearest deployment is the cheapest whose misses are within this factor of the smallest. */
#define NEAR 1.1

enum {
    NEAREST_TRIED = 16 /* candidates, each with all the GPUs that are allowed */
};

typedef struct searcher {
    ll_space space;
    ll_candidates candidates;
    ll_goals goals;
    ll_stand stand;
    const ll_candidate *standing;
    ll_status opened;
} searcher;

/* A candidate that cannot be planned at its own limits misses every goal. */
static ll_status attempt(void *self, ll_offer offer, ll_grade *result, ll_error *error)
{
    searcher *s = self;
    if (s->standing != offer.candidate) {
        ll_stand_close(&s->stand);
        s->standing = offer.candidate;
        s->opened = ll_candidates_open(&s->candidates, offer, &s->stand, error);
    }
    *result = (ll_grade){true, true, LL_BY_KV_POOL};
    ll_status status = s->opened == LL_OK ? ll_stand_scale(&s->stand, offer.servers, error) : s->opened;
    if (status == LL_OK)
        return ll_stand_attempt(&s->stand, &s->goals, result, error);
    return status == LL_ENVIRONMENT ? status : LL_OK;
}

/* Says why of the server that comes closest to fitting, or of the first if none could even be planned. */
static ll_status explain_no_candidate(searcher *s, ll_error *error)
{
    const ll_space *space = &s->space;
    const ll_server_kind *closest = space->kinds;
    for (const ll_server_kind *kind = closest; kind < space->kinds + space->grid.point_count; kind++)
        if (kind->is_planned && (!closest->is_planned || kind->margin_bytes > closest->margin_bytes))
            closest = kind;
    if (closest->fits)
        return LL_REFUSE(error,
                         "no batch limits or prefill servers go together: --max-num-seqs must be at most "
                         "--max-num-batched-tokens, and a server of --prefill-tp GPUs must fit");
    ll_options **options = &s->stand.results.scenario.options;
    LL_TRY(ll_grid_point(&space->grid, closest->point, options, error));
    ll_status status =
        ll_stand_open(&s->stand, space->scenario, *options, &space->devices[closest->device], error);
    if (status != LL_OK)
        return ll_error_within(status, error, "no server can be built");
    char cause[512] = "";
    ll_explain_verdict(&s->stand.results.plan, cause, sizeof cause);
    return LL_FAIL(error, LL_DOES_NOT_FIT, "no server of up to %u GPUs is sure to fit%s%s", space->most_gpus,
                   *cause ? ": " : "", cause);
}

static const ll_candidate *least_strained(const ll_candidates *c, const bool *is_tried)
{
    const ll_candidate *least = NULL;
    for (const ll_candidate *other = c->list; other < c->list + c->count; other++)
        if (!is_tried[other->id] && ll_offer_gpus((ll_offer){other, {1, 1}}) <= c->space->most_gpus &&
            (!least || c->recipes[other->id].strain < c->recipes[least->id].strain))
            least = other;
    return least;
}

/* With all the GPUs that are allowed, divided evenly between its fleets. */
static ll_offer most_of(const ll_candidate *c, uint32_t gpus)
{
    ll_fleets each = c->gpus_each;
    uint32_t prefill =
        each.prefill ? (uint32_t)ll_max(ll_min(gpus / 2, gpus - each.replicas) / each.prefill, 1) : 0;
    return (ll_offer){c, {(gpus - prefill * each.prefill) / each.replicas, prefill}};
}

/* Gives the goals that the offer would meet, and the factor by which it misses the real ones. */
static ll_status measure_miss(searcher *s, ll_offer offer, ll_goals *met, double *miss, ll_error *error)
{
    ll_stand_close(&s->stand);
    s->standing = NULL;
    *miss = INFINITY;
    ll_status status = ll_candidates_open(&s->candidates, offer, &s->stand, error);
    if (status != LL_OK)
        return status == LL_ENVIRONMENT ? status : LL_OK;
    LL_TRY(ll_stand_confirm(&s->stand, ":memory:", error));
    const ll_goals *goals = &s->space.goals;
    const ll_summary *summary = &s->stand.results.predicted.summary;
    double ttft_ms = ll_goals_figure(goals, &summary->ttft_ms);
    double tpot_ms = ll_goals_figure(goals, &summary->tpot_ms);
    *miss = fmax(ttft_ms / goals->ttft_ms, tpot_ms / goals->tpot_ms);
    *met = (ll_goals){ttft_ms > goals->ttft_ms ? NEAR * ttft_ms : goals->ttft_ms,
                      tpot_ms > goals->tpot_ms ? NEAR * tpot_ms : goals->tpot_ms, goals->percentile};
    return LL_OK;
}

static ll_status find_nearest(searcher *s, bool *is_tried, ll_candidate *kept, ll_search *search,
                              ll_error *error)
{
    double least_miss = INFINITY;
    const ll_candidate *next = NULL;
    for (size_t i = 0;
         (i < NEAREST_TRIED || isinf(least_miss)) && (next = least_strained(&s->candidates, is_tried)); i++) {
        ll_goals met = s->goals;
        double miss = 0;
        is_tried[next->id] = true;
        LL_TRY(measure_miss(s, most_of(next, search->most_gpus), &met, &miss, error));
        if (miss < least_miss) {
            least_miss = miss;
            s->goals = met;
            *kept = *next;
        }
    }
    if (isinf(least_miss))
        return LL_FAIL(error, LL_DOES_NOT_FIT, "no deployment of up to %u GPUs fits at those batch limits",
                       search->most_gpus);
    kept->least = (ll_fleets){1, kept->gpus_each.prefill > 0};
    search->is_exhaustive = false;
    LL_TRY(ll_search_run(search, kept, 1, error));
    if (search->found == 0)
        search->best[search->found++] = most_of(kept, search->most_gpus);
    return LL_OK;
}

static ll_status run(searcher *s, ll_sizing *sizing, ll_search *search, ll_error *error)
{
    ll_options *options = sizing->options;
    const ll_scenario *scenario = &sizing->scenario;
    const ll_options *first = scenario->options;
    const ll_replay_setup offered = {.traffic = &scenario->traffic,
                                     .longest_tokens = first->plan.max_model_len
                                                           ? first->plan.max_model_len
                                                           : scenario->workload.model.max_length,
                                     .speculation.tokens = first->serving.speculative_tokens};
    LL_TRY(ll_load_profile_of(&offered, &s->goals, &s->space.load, error));
    LL_TRY(ll_space_survey(&s->space, options, error));
    LL_TRY(ll_candidates_list(&s->space, options->search.mode, &s->candidates, error));
    sizing->candidates = s->candidates.count;
    if (s->candidates.count == 0)
        return explain_no_candidate(s, error);
    LL_TRY(ll_search_run(search, s->candidates.list, s->candidates.count, error));
    bool meets_goals = search->found > 0;
    ll_candidate nearest = {0};
    if (!meets_goals) {
        bool *is_tried = ll_array(s->candidates.count, sizeof *is_tried);
        ll_status status =
            is_tried ? find_nearest(s, is_tried, &nearest, search, error) : LL_NO_MEMORY(error);
        free(is_tried);
        LL_TRY(status);
    }
    sizing->replays = search->attempts;
    for (size_t i = 0; i < search->found; i++) {
        ll_finalist *finalist = &sizing->finalists[sizing->finalist_count++];
        finalist->meets_goals = meets_goals;
        LL_TRY(ll_candidates_open(&s->candidates, search->best[i], &finalist->stand, error));
    }
    return LL_OK;
}

ll_status ll_size_search(ll_sizing *sizing, ll_error *error)
{
    const ll_search_options *asked = &sizing->options->search;
    searcher *s = calloc(1, sizeof *s);
    ll_offer best[LL_MOST_FINALISTS];
    if (!s)
        return LL_NO_MEMORY(error);
    s->space =
        (ll_space){.scenario = &sizing->scenario, .goals = sizing->goals, .most_gpus = asked->most_gpus};
    s->goals = sizing->goals;
    ll_search search = {.attempt = attempt,
                        .self = s,
                        .most_gpus = asked->most_gpus,
                        .is_exhaustive = asked->is_exhaustive,
                        .progress = sizing->options->progress,
                        .best = best,
                        .wanted = asked->finalists};
    ll_status status = run(s, sizing, &search, error);
    ll_stand_close(&s->stand);
    ll_candidates_free(&s->candidates);
    ll_space_free(&s->space);
    free(s);
    return status;
}
