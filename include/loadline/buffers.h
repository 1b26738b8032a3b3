/* Buffers with lifetimes, and what became of packing them into one arena. */
#ifndef LOADLINE_BUFFERS_H
#define LOADLINE_BUFFERS_H

#include <stdint.h>

typedef struct ll_buffer {
    uint64_t lower, upper; /* alive from `lower` up to, but not at, `upper` */
    uint64_t bytes;
    uint64_t offset;    /* the packer's answer */
    uint64_t alignment; /* of the offset; 0 for none of its own */
} ll_buffer;

typedef struct ll_packing {
    uint64_t arena_bytes;        /* where the highest buffer ends */
    uint64_t lower_bound_bytes;  /* the most bytes alive at once */
    uint64_t peak_time;          /* when that first happens */
    uint64_t proven_bound_bytes; /* no smaller arena exists: the packing is optimal if this is its size */
} ll_packing;

#endif
