/* Joining stores. */
#ifndef LL_SIM_STORE_MERGE_H
#define LL_SIM_STORE_MERGE_H

#include <stdint.h>

#include "sim/store/store.h"

typedef struct ll_merged {
    uint64_t added, known; /* runs */
    uint64_t infeasible;   /* points that were added */
} ll_merged;

/* Adds what `store` lacks of `other`, in one transaction, and counts it on top of `merged`. A run is known by
 * its uid, and gets a new number. `other` is only read. */
ll_status ll_store_merge(ll_store *store, ll_store *other, ll_merged *merged, ll_error *error);

#endif
