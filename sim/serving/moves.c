/* Giving tokens, preempting and admitting. */
#include "sim/serving/moves.h"

#include <string.h>

#include "base/size.h"
#include "sim/serving/transfer.h"

uint32_t ll_seat_wants(const ll_scheduler *scheduler, const ll_seat *seat)
{
    if (seat->phase == LL_PREFILLING)
        return seat->known - seat->computed;
    return (uint32_t)ll_min(1 + scheduler->registry->speculation.tokens, seat->length - seat->known);
}

static inline void append(ll_draft *draft, const ll_seat *seat, uint32_t tokens, uint32_t drafts,
                          bool outputs)
{
    draft->sequences[draft->count++] = (ll_sequence){.request = seat->holding.request,
                                                     .context = seat->computed,
                                                     .new_tokens = tokens,
                                                     .outputs = outputs,
                                                     .state = seat->state,
                                                     .rank = draft->rank,
                                                     .drafts = drafts};
    draft->tokens_left -= tokens;
}

/* The next steps are alike until it ends. */
static inline void give_decode(ll_draft *draft, ll_seat *seat, uint32_t tokens)
{
    append(draft, seat, tokens, tokens - 1, true);
    seat->drafts = tokens - 1;
    seat->computed = seat->known;
    seat->awaits = draft->number;
    draft->most_steps = ll_min(draft->most_steps, seat->length - seat->known);
    draft->spare_tokens = ll_min(draft->spare_tokens, ll_surplus(seat->holding.covered, seat->known));
}

/* Nobody overtakes a prefill that is under way, so two never compute the same block. */
static void give_prefill(ll_scheduler *s, ll_draft *draft, ll_seat *seat, uint32_t tokens)
{
    bool outputs = seat->computed + tokens == seat->known;
    append(draft, seat, tokens, 0, outputs);
    seat->computed += tokens;
    seat->awaits = outputs ? draft->number : 0;
    ll_kv_pool_publish(&s->pool, &seat->holding, seat->computed);
    draft->prefills = true;
    draft->tokens_left = outputs ? draft->tokens_left : 0;
}

bool ll_give(ll_scheduler *scheduler, ll_draft *draft, ll_seat *seat, uint32_t tokens)
{
    if (!ll_kv_pool_cover(&scheduler->pool, &seat->holding, seat->computed, tokens))
        return false;
    if (seat->phase == LL_DECODING)
        give_decode(draft, seat, tokens);
    else
        give_prefill(scheduler, draft, seat, tokens);
    return true;
}

/* Most seats decode into a block that they have. This serves a run of those, and gives the seat after it. The
 * draft is copied so that it can stay in registers. */
static ll_seat *give_covered_decodes(const ll_scheduler *s, ll_draft *draft, ll_seat *seat)
{
    const ll_seat *end = seat + ll_min((uint64_t)(s->seats + s->seated - seat), draft->tokens_left);
    ll_draft copy = *draft;
    for (; seat < end && seat->phase == LL_DECODING && ll_seat_is_ready(seat) &&
           seat->computed < seat->holding.covered;
         seat++)
        give_decode(&copy, seat, 1);
    *draft = copy;
    return seat;
}

void ll_preempt(ll_scheduler *scheduler, ll_draft *draft, ll_seat *seat, bool keeps_place)
{
    ll_registry *registry = scheduler->registry;
    uint32_t request = seat->holding.request;
    registry->tickets[request].known = seat->known;
    registry->tickets[request].due_ns = draft->now_ns;
    registry->outcomes[request].preemptions++;
    (keeps_place ? ll_queue_prepend : ll_queue_append)(&scheduler->waiting, registry->tickets, request);
    ll_kv_pool_leave(&scheduler->pool, &seat->holding, seat->computed);
    ll_scheduler_vacate(scheduler, seat);
    memmove(seat, seat + 1, (size_t)(scheduler->seats + scheduler->seated - seat) * sizeof *seat);
    draft->preempted = true;
}

/* A step that would be empty takes a chunk of any size. */
static uint32_t cut_to_fit(const ll_draft *draft, uint32_t wanted, uint32_t unit)
{
    if (wanted <= draft->tokens_left)
        return wanted;
    uint32_t whole_units = draft->tokens_left - draft->tokens_left % unit;
    return whole_units || draft->count ? whole_units : draft->tokens_left;
}

/* False if the seat had to give way itself. */
static bool give_or_preempt(ll_scheduler *s, ll_draft *draft, ll_seat *seat, uint32_t tokens)
{
    while (!ll_give(s, draft, seat, tokens)) {
        ll_seat *youngest = &s->seats[s->seated - 1];
        while (youngest->phase == LL_FETCHING)
            youngest--;
        ll_preempt(s, draft, youngest, true);
        if (youngest == seat)
            return false;
    }
    return true;
}

void ll_continue_all(ll_scheduler *scheduler, ll_draft *draft, uint32_t unit)
{
    for (ll_seat *seat = scheduler->seats; seat < scheduler->seats + scheduler->seated; seat++) {
        if (scheduler->registry->speculation.tokens == 0)
            seat = give_covered_decodes(scheduler, draft, seat);
        if (seat == scheduler->seats + scheduler->seated)
            return;
        if (!ll_seat_is_ready(seat))
            continue;
        uint32_t tokens =
            cut_to_fit(draft, ll_seat_wants(scheduler, seat), seat->phase == LL_DECODING ? 1 : unit);
        if (tokens == 0 || !give_or_preempt(scheduler, draft, seat, tokens)) {
            draft->tokens_left = 0;
            return;
        }
    }
}

bool ll_call_next(const ll_scheduler *scheduler, const ll_draft *draft, uint32_t unit, ll_candidate *next)
{
    if (scheduler->waiting.count == 0 || scheduler->seated == scheduler->capacity || draft->tokens_left == 0)
        return false;
    const ll_registry *registry = scheduler->registry;
    uint32_t index = scheduler->waiting.first;
    const ll_request *request = &registry->requests[index];
    uint32_t known = registry->tickets[index].known;
    uint32_t block_size = scheduler->shape->pool.block_size;
    bool fetches = registry->parcels && registry->parcels[index].sender;
    next->hit = ll_kv_pool_find(&scheduler->pool, index);
    next->seat = (ll_seat){
        .holding.request = index,
        .known = known,
        .computed =
            fetches ? known - 1 : (uint32_t)ll_min(next->hit.blocks, (known - 1) / block_size) * block_size,
        .length = request->input_tokens + (scheduler->only_prefills ? 1 : request->output_tokens),
        .state = scheduler->free_states[scheduler->seated],
        .phase = fetches ? LL_FETCHING : LL_PREFILLING,
    };
    uint32_t wanted = known - next->seat.computed;
    next->tokens = cut_to_fit(draft, wanted, unit);
    next->step_tokens = (uint32_t)ll_min(wanted, scheduler->shape->limits.tokens);
    return next->tokens > 0;
}

uint64_t ll_candidate_price(const ll_scheduler *scheduler, const ll_candidate *next, uint32_t length)
{
    return ll_kv_pool_price(&scheduler->pool, next->hit, length, next->step_tokens);
}

void ll_admit(ll_scheduler *scheduler, ll_draft *draft, const ll_candidate *next)
{
    ll_registry *registry = scheduler->registry;
    uint32_t request = ll_queue_take(&scheduler->waiting, registry->tickets);
    ll_outcome *outcome = &registry->outcomes[request];
    ll_seat *seat = &scheduler->seats[scheduler->seated++];
    *seat = next->seat;
    seat->holding = ll_kv_pool_enter(&scheduler->pool, request, next->hit);
    uint64_t waited_ns = draft->now_ns - registry->tickets[request].due_ns;
    if (seat->phase == LL_FETCHING || outcome->preemptions == 0)
        outcome->queued_ns += waited_ns;
    else
        registry->preempted_ns += (double)waited_ns;
    if (seat->phase == LL_FETCHING) {
        ll_transfer_start(scheduler, seat, draft->now_ns);
        return;
    }
    if (outcome->preemptions == 0)
        outcome->cached_tokens = seat->computed;
    ll_give(scheduler, draft, seat, next->tokens);
}
