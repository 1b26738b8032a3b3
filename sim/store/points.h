/* The points of sweeps. One that was simulated is a run whose uid is its key; any other has only a reason. */
#ifndef LL_SIM_STORE_POINTS_H
#define LL_SIM_STORE_POINTS_H

#include "sim/store/query.h"

typedef struct ll_point_key {
    char text[24];
} ll_point_key;

ll_point_key ll_point_key_of(uint64_t hash);

/* The point's row of the view `points`, if it has one. The caller closes the query, after a failure too. */
ll_status ll_query_point(ll_store *store, const ll_point_key *key, ll_query *query, ll_error *error);
ll_status ll_store_has_point(ll_store *store, const ll_point_key *key, bool *has, ll_error *error);
/* Does nothing if the point is there already. `options` are JSON. */
ll_status ll_store_save_infeasible(ll_store *store, const char *key, const char *options, const char *reason,
                                   ll_error *error);

#endif
