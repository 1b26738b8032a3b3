/* The scheduler. */
#include "sim/scheduler.h"

#include <string.h>

#include "base/array.h"
#include "base/size.h"

ll_status ll_scheduler_init(ll_scheduler *scheduler, const ll_limits *limits, uint32_t blocks,
                            const ll_request *requests, ll_outcome *outcomes, ll_error *error)
{
    *scheduler = (ll_scheduler){
        .limits = *limits,
        .requests = requests,
        .outcomes = outcomes,
        .pool = {.blocks = blocks},
        .active = ll_array(limits->sequences, sizeof *scheduler->active),
        .sequences = ll_array(limits->sequences, sizeof *scheduler->sequences),
    };
    return scheduler->active && scheduler->sequences ? LL_OK : LL_NO_MEMORY(error);
}

void ll_scheduler_free(ll_scheduler *scheduler)
{
    for (uint32_t i = 0; scheduler->active && i < scheduler->limits.sequences; i++)
        free(scheduler->active[i].table.blocks);
    free(scheduler->active);
    free(scheduler->sequences);
    ll_kv_pool_free(&scheduler->pool);
}

void ll_scheduler_arrive(ll_scheduler *scheduler, uint64_t arrival_ns, ll_fate fate)
{
    scheduler->outcomes[scheduler->arrived++] = (ll_outcome){.arrival_ns = arrival_ns, .fate = fate};
    scheduler->ended += fate != LL_SERVED;
}

static size_t blocks_lacking(const ll_scheduler *s, const ll_active_request *active, uint32_t tokens)
{
    uint64_t lacking = ll_surplus(tokens, active->table.count * s->limits.block_size);
    return lacking ? ll_ceil_div(lacking, s->limits.block_size) : 0;
}

static ll_status cover(ll_scheduler *s, ll_active_request *active, uint32_t tokens, ll_error *error)
{
    size_t lacking = blocks_lacking(s, active, tokens);
    return lacking == 0 || ll_kv_pool_take(&s->pool, &active->table, lacking) ? LL_OK : LL_NO_MEMORY(error);
}

static bool has_room(const ll_scheduler *s, const ll_active_request *active)
{
    return blocks_lacking(s, active, active->known) <= ll_kv_pool_room(&s->pool);
}

static void preempt_youngest(ll_scheduler *s)
{
    ll_active_request *victim = &s->active[--s->running];
    ll_kv_pool_give_back(&s->pool, &victim->table);
    victim->computed = 0;
    s->outcomes[victim->request].preemptions++;
}

/* Gives active request `index` as many of the step's remaining tokens as it can use. */
static ll_status schedule(ll_scheduler *s, uint32_t index, uint32_t *tokens_left, ll_error *error)
{
    ll_active_request *active = &s->active[index];
    LL_TRY(cover(s, active, active->known, error));
    uint32_t tokens = (uint32_t)ll_min(active->known - active->computed, *tokens_left);
    bool outputs = active->computed + tokens == active->known;
    s->sequences[index] = (ll_sequence){.request = active->request,
                                        .context = active->computed,
                                        .new_tokens = tokens,
                                        .outputs = outputs,
                                        .blocks = active->table.blocks};
    *tokens_left -= tokens;
    return LL_OK;
}

/* Only the youngest can be part way through its prefill, and a step has a token for each sequence, so every
 * one that keeps running gets at least one. */
static ll_status continue_running(ll_scheduler *s, uint32_t *tokens_left, ll_error *error)
{
    for (uint32_t i = 0; i < s->running; i++) {
        while (i < s->running && !has_room(s, &s->active[i]))
            preempt_youngest(s);
        if (i < s->running)
            LL_TRY(schedule(s, i, tokens_left, error));
    }
    return LL_OK;
}

/* Makes sure that active[running] is the next in line, if anyone is. */
static bool call_next(ll_scheduler *s)
{
    if (s->running < s->active_count)
        return true;
    while (s->admitted < s->arrived && s->outcomes[s->admitted].fate != LL_SERVED)
        s->admitted++;
    if (s->admitted == s->arrived || s->active_count == s->limits.sequences)
        return false;
    ll_active_request *next = &s->active[s->active_count++];
    *next = (ll_active_request){(uint32_t)s->admitted, s->requests[s->admitted].input_tokens, 0, next->table};
    s->admitted++;
    return true;
}

static ll_status admit(ll_scheduler *s, uint64_t now_ns, uint32_t *tokens_left, ll_error *error)
{
    while (*tokens_left > 0 && call_next(s) && has_room(s, &s->active[s->running])) {
        ll_outcome *outcome = &s->outcomes[s->active[s->running].request];
        if (outcome->preemptions == 0)
            outcome->admitted_ns = now_ns;
        LL_TRY(schedule(s, s->running++, tokens_left, error));
    }
    return LL_OK;
}

static uint32_t tokens_to_go(const ll_scheduler *s, const ll_active_request *active)
{
    const ll_request *request = &s->requests[active->request];
    return request->input_tokens + request->output_tokens - active->known;
}

/* A batch of decodes stays as it is until one ends or the pool may run out. */
static void describe(const ll_scheduler *s, ll_scheduled *next)
{
    uint64_t steps = 1 + (uint64_t)(ll_kv_pool_room(&s->pool) / ll_max(s->running, 1)) * s->limits.block_size;
    *next = (ll_scheduled){.step = {.sequences = s->sequences, .sequence_count = s->running}};
    for (uint32_t i = 0; i < s->running; i++) {
        const ll_active_request *active = &s->active[i];
        next->prefills |= active->computed + 1 < active->known ||
                          active->known == s->requests[active->request].input_tokens;
        steps = ll_min(steps, tokens_to_go(s, active));
    }
    next->most_steps = next->prefills ? 1 : (uint32_t)steps;
}

ll_status ll_scheduler_next(ll_scheduler *scheduler, uint64_t now_ns, ll_scheduled *next, ll_error *error)
{
    uint32_t tokens_left = scheduler->limits.tokens;
    LL_TRY(continue_running(scheduler, &tokens_left, error));
    LL_TRY(admit(scheduler, now_ns, &tokens_left, error));
    describe(scheduler, next);
    return LL_OK;
}

/* Its table, emptied, moves behind the others for the next request to use. */
static void retire(ll_scheduler *s, uint32_t index, uint64_t now_ns)
{
    ll_active_request finished = s->active[index];
    s->outcomes[finished.request].finished_ns = now_ns;
    ll_kv_pool_give_back(&s->pool, &finished.table);
    s->running--;
    s->active_count--;
    s->ended++;
    memmove(&s->active[index], &s->active[index + 1], (s->active_count - index) * sizeof *s->active);
    s->active[s->active_count] = finished;
}

ll_status ll_scheduler_complete(ll_scheduler *scheduler, uint32_t steps, uint64_t now_ns, ll_error *error)
{
    for (uint32_t i = 0; i < scheduler->running; i++) {
        ll_active_request *active = &scheduler->active[i];
        const ll_sequence *sequence = &scheduler->sequences[i];
        active->computed += sequence->new_tokens * steps;
        LL_TRY(cover(scheduler, active, active->computed, error));
        if (sequence->outputs && active->known == scheduler->requests[active->request].input_tokens)
            scheduler->outcomes[active->request].first_token_ns = now_ns;
        active->known += sequence->outputs ? steps : 0;
    }
    for (uint32_t i = scheduler->running; i > 0; i--)
        if (tokens_to_go(scheduler, &scheduler->active[i - 1]) == 0)
            retire(scheduler, i - 1, now_ns);
    return LL_OK;
}
