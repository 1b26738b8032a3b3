/* Adding up totals. */
#include "planner/totals.h"

#include "base/size.h"

const char *ll_verdict_name(ll_verdict verdict)
{
    static const char *const names[] = {[LL_FITS] = "fits", [LL_TIGHT] = "tight", [LL_FAILS] = "fails"};
    return names[verdict];
}

uint64_t ll_device_taken_bytes(const ll_device *device, uint64_t allocated_bytes)
{
    return ll_add(ll_round_up(allocated_bytes, device->granularity_bytes), device->driver_bytes);
}

uint64_t ll_totals_planned_bytes(const ll_totals *totals)
{
    uint64_t weight_bytes = ll_add(totals->stored, totals->derived);
    return ll_add(ll_add(weight_bytes, totals->state), ll_add(totals->activations, totals->workspace));
}

void ll_totals_complete(ll_totals *totals, uint64_t device_bytes)
{
    totals->device = device_bytes;
    totals->driver = device_bytes - ll_totals_planned_bytes(totals);
}
