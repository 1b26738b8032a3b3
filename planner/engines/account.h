/* An account: how a third-party engine divides one GPU's memory, before the cache is cut into blocks. */
#ifndef LL_PLANNER_ENGINES_ACCOUNT_H
#define LL_PLANNER_ENGINES_ACCOUNT_H

#include "planner/engines/overheads.h"

/* In bytes. `cache` and `spare` are below 0 where memory runs out. */
typedef struct ll_account {
    ll_overheads overheads;
    ll_estimate cache; /* what is left for keys, values and recurrent state */
    ll_estimate spare; /* of the device, at the engine's peak */
    double budget_bytes;
    double fraction; /* the engine's own setting, in its own meaning */
} ll_account;

#endif
