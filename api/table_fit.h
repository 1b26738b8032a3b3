/* calibrate --from: fitting the cost model to a table of measurements. */
#ifndef LL_API_TABLE_FIT_H
#define LL_API_TABLE_FIT_H

#include "api/options.h"

typedef struct ll_table_fit {
    ll_device device;
    size_t rows, left_out;
} ll_table_fit;

/* The device and the engine are the options', or else those of a file named DEVICE.ENGINE.csv. */
ll_status ll_fit_table(const ll_options *options, ll_table_fit *fit, ll_error *error);

#endif
