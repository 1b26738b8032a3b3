/* TensorRT-LLM's scheduler (batch_manager/capacityScheduler.cpp and microBatchScheduler.cpp), under its
 * default policy, GUARANTEED_NO_EVICT. It admits a request only if the pool can hold everyone to the end, so
 * it never preempts. Prompts share a step with the decodes, and are cut at whole blocks. */
#include "base/size.h"
#include "sim/serving/moves.h"

static uint64_t promised_blocks(const ll_scheduler *s)
{
    uint64_t blocks = 0;
    for (const ll_seat *seat = s->seats; seat < s->seats + s->seated; seat++)
        blocks += ll_kv_pool_owed(&s->pool, &seat->holding, seat->length - 1, s->shape->limits.tokens);
    return blocks;
}

static void fill(ll_scheduler *s, ll_draft *draft)
{
    uint32_t unit = s->shape->pool.block_size;
    ll_candidate next;
    ll_continue_all(s, draft, unit);
    if (!ll_call_next(s, draft, unit, &next))
        return;
    uint64_t spare = ll_surplus(ll_kv_pool_room(&s->pool), promised_blocks(s));
    do {
        uint64_t price = ll_candidate_price(s, &next, next.seat.length - 1);
        if (price > spare)
            return;
        spare -= price;
        ll_admit(s, draft, &next);
    } while (ll_call_next(s, draft, unit, &next));
}

static uint32_t waiting_weight(ll_engine engine)
{
    (void)engine;
    return 1;
}

const ll_discipline ll_trtllm_discipline = {fill, LL_RELEASE(1, 0, 0), waiting_weight};
