/* The parts of loadline calibrate. */
#ifndef LL_CLI_CALIBRATE_H
#define LL_CLI_CALIBRATE_H

#include "api/serving_errors.h"

ll_status print_serving_fit(const ll_serving_errors *errors, ll_error *error);

#endif
