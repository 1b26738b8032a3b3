/* Packing a step for the kernels. */
#include "ops/batch.h"

#include <string.h>

#include "base/size.h"

uint64_t ll_batch_bytes(const ll_limits *limits)
{
    uint64_t blocks = ll_mul(limits->sequences, ll_ceil_div(limits->length, limits->block_size));
    uint64_t words = ll_add(limits->sequences + UINT64_C(3) * limits->tokens, blocks);
    return ll_add(limits->sequences * sizeof(ll_batch_sequence), ll_mul(words, sizeof(uint32_t)));
}

ll_batch ll_batch_at(void *memory, const ll_limits *limits)
{
    ll_batch batch = {.sequences = memory};
    batch.output_rows = (uint32_t *)(batch.sequences + limits->sequences);
    batch.tokens = batch.output_rows + limits->sequences;
    batch.positions = batch.tokens + limits->tokens;
    batch.slots = batch.positions + limits->tokens;
    batch.blocks = batch.slots + limits->tokens;
    return batch;
}

uint64_t ll_batch_pack(const ll_batch *batch, const ll_step *step, uint32_t block_size)
{
    uint32_t row = 0;
    uint32_t output = 0;
    uint32_t block = 0;
    for (uint32_t i = 0; i < step->sequence_count; i++) {
        const ll_sequence *sequence = &step->sequences[i];
        uint32_t end = sequence->context + sequence->new_tokens;
        batch->sequences[i] = (ll_batch_sequence){row, sequence->new_tokens, sequence->context, block};
        for (uint32_t position = sequence->context; position < end; position++, row++) {
            batch->positions[row] = position;
            batch->slots[row] = sequence->blocks[position / block_size] * block_size + position % block_size;
        }
        if (sequence->outputs)
            batch->output_rows[output++] = row - 1;
        uint32_t block_count = (uint32_t)ll_ceil_div(end, block_size);
        memcpy(batch->blocks + block, sequence->blocks, block_count * sizeof(uint32_t));
        block += block_count;
    }
    return (uint64_t)((char *)(batch->blocks + block) - (char *)batch->sequences);
}
