/* An allocator that fails when it is told to. It stands before the C library's or the sanitizer's, so it also
 * serves the C library itself, SQLite, igraph, Expat, libcsv, zlib and zstd.
 *
 * A program takes its order from LOADLINE_ALLOCATOR: "N" fails the Nth allocation, "N+" every one from there
 * on, and "list" appends a record of each to the file ../allocations. */
#ifndef LL_TESTS_FAULTS_ALLOCATOR_H
#define LL_TESTS_FAULTS_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

typedef struct allocation {
    uint64_t number;
    uint64_t place; /* a hash of its caller and of our three innermost functions, the same in every process */
} allocation;

/* Counts from 1 again. A `number` of 0 fails none. */
void fail_allocation(uint64_t number, bool and_later_ones);
/* Appends a record of each to the file from now on, or to none for NULL. */
void list_allocations(const char *path);

#endif
