/* The constants that come with the program, for whatever a device's own calibration leaves open. */
#ifndef LL_SIM_COST_BUILTIN_H
#define LL_SIM_COST_BUILTIN_H

#include "planner/settings.h"

/* Gives the device every constant for the settings' engine, and says in it where they come from. Those of
 * another engine are dropped first. A second call changes nothing. */
void ll_complete_constants(ll_device *device, const ll_plan_settings *settings);

#endif
