/* Measuring a machine's rates for traversals. */
#ifndef LL_API_CALIBRATION_TRAVERSALS_H
#define LL_API_CALIBRATION_TRAVERSALS_H

#include "api/options.h"
#include "exec/machine.h"

/* Sets device->frontier. It takes about a fifth of --calibration-seconds. */
ll_status ll_frontier_calibrate(const ll_options *options, const ll_machine *machine, ll_device *device,
                                ll_error *error);

#endif
