/* Packing buffers with lifetimes into one arena. */
#ifndef LL_PLANNER_ARENA_H
#define LL_PLANNER_ARENA_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct ll_buffer {
    uint32_t lower, upper; /* alive from `lower` up to, but not at, `upper` */
    uint64_t bytes, offset;
} ll_buffer;

typedef struct ll_packing {
    uint64_t arena_bytes;
    uint64_t lower_bound_bytes; /* the most bytes alive at once */
    uint32_t peak_time;         /* when that first happens */
} ll_packing;

/* Places each buffer so that no two that are alive together overlap. An offset is a sum of sizes, so it is
 * aligned as they all are. Writes buffers[i].offset. Keeps no pointer. */
ll_status ll_arena_pack(ll_buffer *buffers, size_t count, ll_packing *packing, ll_error *error);

#endif
