/* Which of the possible faults are tried. By default a seeded sample is, so that the suites take seconds.
 * With LOADLINE_FAULTS=all, every change to a file is, and the first allocation from every place; with
 * LOADLINE_FAULTS=each, every single allocation too. */
#ifndef LL_TESTS_FAULTS_SAMPLE_H
#define LL_TESTS_FAULTS_SAMPLE_H

#include <stddef.h>

#include "tests/faults/allocator.h"

bool wants_all_faults(void);
/* True for about `most` of `count`, and for a third as many under a sanitizer. */
bool is_sampled(size_t index, size_t count, size_t most);

/* Takes the file `allocations` away, and gives those from places that this process has not met in an earlier
 * one. The caller frees them. */
allocation *take_allocations_to_fail(size_t *count);

#endif
