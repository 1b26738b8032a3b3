/* From --device to a device, and from a device to the machine that executes its plans. */
#ifndef LL_API_DEVICES_H
#define LL_API_DEVICES_H

#include "api/options.h"
#include "exec/machine.h"
#include "planner/devices/device.h"

/* Whether the options name the host or a GPU of this machine. */
bool ll_device_is_local(const ll_options *options);

/* Whether the options name a GPU of this machine. */
bool ll_device_is_own_gpu(const ll_options *options);

/* Makes the first GPU the device of options that name none, if there is one that opens. */
ll_status ll_device_prefer_gpu(ll_options *options, ll_error *error);

/* The host or a GPU of this machine comes with its saved calibration, if it has one. */
ll_status ll_device_resolve(const ll_options *options, ll_device *device, ll_error *error);

/* Gives a GPU of this machine the kernel set that serves the target best, unless the options name one, and
 * that set's saved calibration. */
ll_status ll_device_specialize(const ll_options *options, const ll_kernel_target *target, ll_device *device,
                               ll_error *error);

/* The machine that executes plans for this device. The caller closes it, after a failure too. */
ll_status ll_device_open(const ll_device *device, ll_machine *machine, ll_error *error);

/* The same for the local device that the options name, with this kernel set, or with NULL its best. */
ll_status ll_device_open_local(const ll_options *options, const char *kernels, ll_machine *machine,
                               ll_error *error);

#endif
