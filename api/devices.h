/* From --device to a device, and the calibration of the host. */
#ifndef LL_API_DEVICES_H
#define LL_API_DEVICES_H

#include "api/options.h"
#include "base/path.h"
#include "exec/machine.h"

bool ll_is_host(const char *name);

/* The host comes with its saved calibration. If it has none, it gets one now if `calibrates` is set. */
ll_status ll_device_resolve(const ll_options *options, bool calibrates, ll_device *device, ll_error *error);

/* Measures the host, and saves the result in the user's cache folder, at `path`. */
ll_status ll_calibrate(const ll_options *options, ll_device *device, ll_path *path, ll_error *error);

/* The machine that executes plans for this device. The caller closes it, after a failure too. */
ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error);

#endif
