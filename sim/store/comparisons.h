/* Saving a comparison of a prediction with the user's own hardware. */
#ifndef LL_SIM_STORE_COMPARISONS_H
#define LL_SIM_STORE_COMPARISONS_H

#include "base/record.h"
#include "sim/store/store.h"

/* One figure on both sides. */
typedef struct ll_compared {
    const char *figure, *label;
    const char *unit; /* bytes, tokens, count, times, ms or tokens/s */
    double predicted, measured;
    double relative_error; /* (predicted - measured) / measured */
    double allowed;        /* the most that it may be, either way; NaN if it is not judged */
    bool beyond;
    char cause[240]; /* the likely one, or empty */
} ll_compared;

extern const ll_field ll_compared_fields[];

/* `run_id` is that of the simulation behind the figures, or 0 if a plan was enough. One transaction. */
ll_status ll_store_save_comparison(ll_store *store, uint64_t run_id, const char *subject, const char *source,
                                   const ll_compared *figures, size_t count, ll_error *error);

#endif
