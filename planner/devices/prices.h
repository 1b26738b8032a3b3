/* What a GPU costs to rent. A device's price is for one GPU and one hour, and NaN if it is not known. */
#ifndef LL_PLANNER_DEVICES_PRICES_H
#define LL_PLANNER_DEVICES_PRICES_H

#include "base/error.h"

/* The year whose on-demand rates the defaults are round figures for. */
#define LL_PRICES_YEAR "2025"

/* Of a device of the catalog. */
double ll_assumed_price(const char *device_name);

/* Reads "PRICE" or "DEVICE=PRICE,...", and sets `usd_per_hour` if the list has a price for that device.
 * A price that names it comes before one that names nothing. A list of NULL has none. */
ll_status ll_prices_find(const char *list, const char *device_name, double *usd_per_hour, ll_error *error);

/* Of tokens. */
static inline double ll_usd_per_million(double usd_per_hour, double tokens_per_s)
{
    return usd_per_hour / 3600 / tokens_per_s * 1e6;
}

#endif
