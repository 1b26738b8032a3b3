/* The paged KV pool: which blocks are free, and which each sequence holds. */
#ifndef LL_SIM_KV_POOL_H
#define LL_SIM_KV_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {.blocks = n}. Its memory grows with the most blocks in use, not with its size. */
typedef struct ll_kv_pool {
    uint32_t blocks;
    uint32_t peak; /* the most in use at once; the blocks from here on were never handed out */
    uint32_t *returned;
    size_t returned_count, returned_capacity;
} ll_kv_pool;

typedef struct ll_block_table {
    uint32_t *blocks;
    size_t count, capacity;
} ll_block_table;

static inline uint32_t ll_kv_pool_used(const ll_kv_pool *pool)
{
    return pool->peak - (uint32_t)pool->returned_count;
}

static inline uint32_t ll_kv_pool_room(const ll_kv_pool *pool)
{
    return pool->blocks - ll_kv_pool_used(pool);
}

/* Adds `more` blocks to the table. The pool must have the room. False means no memory. */
bool ll_kv_pool_take(ll_kv_pool *pool, ll_block_table *table, size_t more);
/* Empties the table, which keeps its memory. */
void ll_kv_pool_give_back(ll_kv_pool *pool, ll_block_table *table);
void ll_kv_pool_free(ll_kv_pool *pool);

#endif
