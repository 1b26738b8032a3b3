/* Where the time of the mean request goes. */
#ifndef LL_SIM_BREAKDOWN_H
#define LL_SIM_BREAKDOWN_H

#include "sim/summary.h"

/* In milliseconds, which add up to the time from its arrival to its last token. All are NaN without steps. */
typedef struct ll_breakdown {
    double compute, memory, launch, communication, host, queueing;
} ll_breakdown;

extern const ll_field ll_breakdown_fields[];

/* The time that it spends in steps is divided as that of all steps is. The front end counts as the host,
 * a cache's time on a link as communication, and a wait after a preemption as queueing. */
ll_breakdown ll_break_down(const ll_replay_setup *setup, const ll_replay *replay, const ll_summary *summary);

#endif
