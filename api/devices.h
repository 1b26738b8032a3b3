/* From --device to a device, and the calibration of the host. */
#ifndef LL_API_DEVICES_H
#define LL_API_DEVICES_H

#include "api/options.h"
#include "base/path.h"
#include "exec/machine.h"

/* The host comes with its saved calibration, if it has one. */
ll_status ll_device_resolve(const ll_options *options, ll_device *device, ll_error *error);

/* Gives a host that has no calibration one. That changes only speeds, so a plan made without it stands. */
ll_status ll_calibrate_if_needed(const ll_options *options, ll_device *device, ll_error *error);

/* Measures the host, and saves the result in the user's cache folder, at `path`. */
ll_status ll_calibrate(const ll_options *options, ll_device *device, ll_path *path, ll_error *error);

/* The machine that executes plans for this device. The caller closes it, after a failure too. */
ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error);

#endif
