/* TensorRT-LLM's scheduler (batch_manager/capacityScheduler.cpp and microBatchScheduler.cpp), under its
 * default policy, GUARANTEED_NO_EVICT. It admits a request only if the pool can hold everyone to the end, so
 * it never preempts. Prompts share a step with the decodes, and are cut at whole blocks. */
#include "base/size.h"
#include "sim/serving/moves.h"

static uint64_t promised_blocks(const ll_scheduler *s)
{
    uint64_t blocks = 0;
    for (const ll_seat *seat = s->seats; seat < s->seats + s->seated; seat++)
        blocks += ll_surplus(seat->most_blocks, ll_kv_pool_held(&s->pool, &seat->holding));
    return blocks;
}

static void fill(ll_scheduler *s, ll_lineup *lineup)
{
    uint32_t unit = s->shape->pool.block_size;
    ll_applicant next;
    ll_continue_all(s, lineup, unit);
    if (!ll_call_next(s, lineup, unit, &next))
        return;
    uint64_t spare = ll_surplus(ll_kv_pool_room(&s->pool), promised_blocks(s));
    do {
        uint64_t price = ll_applicant_price(s, &next, next.seat.length - 1);
        if (price > spare)
            return;
        spare -= price;
        next.seat.most_blocks =
            (uint32_t)ll_pool_sequence_blocks(&s->shape->pool, next.seat.length - 1, s->shape->limits.tokens);
        ll_admit(s, lineup, &next);
    } while (ll_call_next(s, lineup, unit, &next));
}

static uint32_t waiting_weight(ll_engine engine)
{
    (void)engine;
    return 1;
}

const ll_discipline ll_trtllm_discipline = {
    .fill = fill, .overlaps_since = LL_RELEASE(1, 0, 0), .waiting_weight = waiting_weight};
