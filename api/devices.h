/* From --device to a device, and from a device to the machine that executes its plans. */
#ifndef LL_API_DEVICES_H
#define LL_API_DEVICES_H

#include "api/options.h"
#include "base/path.h"
#include "exec/machine.h"
#include "sim/store/store.h"

/* Whether the options name a GPU of this machine. */
bool ll_device_is_own_gpu(const ll_options *options);

/* Makes the first GPU the device of options that name none, if there is one that opens. */
ll_status ll_device_prefer_gpu(ll_options *options, ll_error *error);

/* The host or a GPU of this machine comes with its saved calibration, if it has one. */
ll_status ll_device_resolve(const ll_options *options, ll_device *device, ll_error *error);

/* Gives a device of this machine that has no calibration one. On the host that changes only speeds, so a plan
 * made without it stands; on a GPU it also measures the driver's share. An emulated GPU is left as it is. */
ll_status ll_calibrate_if_needed(const ll_options *options, ll_device *device, ll_error *error);

/* The same for the rates of traversals, which are measured apart from a model's kernels. */
ll_status ll_calibrate_frontier_if_needed(const ll_options *options, ll_device *device, ll_error *error);

/* The same for the rates at which layers stream: from the disk that `file` is on, or with NULL from a
 * spool's. */
ll_status ll_calibrate_transfers_if_needed(const ll_options *options, const char *file, ll_device *device,
                                           ll_error *error);

/* Measures the device, and saves the result in the user's cache folder, at `path`. For an emulated GPU
 * nothing is saved, and `path` is empty. A failure to save goes to `unsaved`, and leaves the device good. */
ll_status ll_calibrate(const ll_options *options, ll_device *device, ll_path *path, ll_unsaved *unsaved,
                       ll_error *error);

/* Gives a GPU of this machine the kernel set that serves the target best, unless the options name one, and
 * that set's saved calibration. */
ll_status ll_device_specialize(const ll_options *options, const ll_kernel_target *target, ll_device *device,
                               ll_error *error);

/* The machine that executes plans for this device. The caller closes it, after a failure too. */
ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error);

#endif
