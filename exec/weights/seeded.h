/* Seeded weights, for a model that has only a config and for microbenchmarks. */
#ifndef LL_EXEC_WEIGHTS_SEEDED_H
#define LL_EXEC_WEIGHTS_SEEDED_H

#include "base/random.h"
#include "ops/format.h"

/* Fills `count` elements of a float format with values spread evenly within `reach` of `centre`. */
void ll_fill_seeded(void *elements, ll_format format, size_t count, float centre, float reach,
                    ll_random *random);

#endif
