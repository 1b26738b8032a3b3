/* The paged KV pool. */
#include "sim/kv_pool.h"

#include "base/array.h"

bool ll_kv_pool_take(ll_kv_pool *pool, ll_block_table *table, size_t more)
{
    /* Room for the blocks' return is made now, so that giving them back cannot fail. */
    if (!LL_RESERVE(table->blocks, table->capacity, table->count + more) ||
        !LL_RESERVE(pool->returned, pool->returned_capacity, pool->peak + more))
        return false;
    for (; more > 0; more--)
        table->blocks[table->count++] =
            pool->returned_count ? pool->returned[--pool->returned_count] : pool->peak++;
    return true;
}

void ll_kv_pool_give_back(ll_kv_pool *pool, ll_block_table *table)
{
    while (table->count > 0)
        pool->returned[pool->returned_count++] = table->blocks[--table->count];
}

void ll_kv_pool_free(ll_kv_pool *pool)
{
    free(pool->returned);
    *pool = (ll_kv_pool){0};
}
