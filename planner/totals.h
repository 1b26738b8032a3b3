/* What every kind of plan ends in: its totals on one device, and its verdict. */
#ifndef LL_PLANNER_TOTALS_H
#define LL_PLANNER_TOTALS_H

#include "planner/devices/device.h"

/* How far the driver's share may be from what is assumed, as a share of it. */
#define LL_DRIVER_SPREAD 0.5

typedef enum ll_verdict {
    LL_FITS,
    LL_TIGHT, /* the margin, either way, is within the range of what is not exact */
    LL_FAILS
} ll_verdict;

typedef struct ll_totals {
    uint64_t stored, derived, activations, workspace, state;
    uint64_t driver; /* the driver's own, and what alignment and the allocator's granularity add */
    uint64_t device;
} ll_totals;

const char *ll_verdict_name(ll_verdict verdict);

/* What an allocation of so many bytes takes of the device, with the driver's share. May be LL_OVERFLOW. */
uint64_t ll_device_taken_bytes(const ll_device *device, uint64_t allocated_bytes);

/* Of the first five figures. May be LL_OVERFLOW. */
uint64_t ll_totals_planned_bytes(const ll_totals *totals);
/* Sets `device`, and gives `driver` all of it that the first five figures leave. */
void ll_totals_complete(ll_totals *totals, uint64_t device_bytes);

#endif
