/* Prices. The defaults are assumptions, not quotes: providers differ by a factor of two or more. */
#include "planner/devices/prices.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

static const struct {
    const char *name;
    double usd_per_hour;
} assumed[] = {
    {"t4", 0.4},        {"a10", 0.9},       {"l4", 0.6},       {"rtx-3090", 0.35},  {"rtx-4090", 0.6},
    {"rtx-5090", 0.9},  {"a100-40gb", 1.3}, {"l40s", 1.2},     {"rtx-a6000", 0.7},  {"a100-80gb", 1.8},
    {"h100-pcie", 2.4}, {"h100-sxm", 3},    {"h100-nvl", 2.8}, {"rtx-pro-6000", 2}, {"h20", 1.6},
    {"gb10", 0.5},      {"h200-sxm", 3.8},  {"b200-sxm", 6},   {"gb200", 9},        {"b300-sxm", 7.5},
    {"gb300", 11},
};

double ll_assumed_price(const char *device_name)
{
    size_t index = 0;
    return ll_name_find(LL_NAMES(assumed), "device", device_name, &index, NULL) == LL_OK
               ? assumed[index].usd_per_hour
               : NAN;
}

ll_status ll_prices_find(const char *list, const char *device_name, double *usd_per_hour, ll_error *error)
{
    for (bool is_named = false; list;) {
        ll_item item = ll_take_item(&list);
        char *equals = strrchr(item.text, '=');
        const char *figure = equals ? equals + 1 : item.text;
        double price = 0;
        if (!ll_parse_real(figure, &price) || price <= 0)
            return LL_REFUSE(error, "\"%s\" is not a price above 0, such as 2.5 or h100-sxm=2.5", item.text);
        if (equals)
            *equals = '\0';
        if (equals ? ll_same_name(item.text, device_name) : !is_named) {
            *usd_per_hour = price;
            is_named = equals != NULL;
        }
    }
    return LL_OK;
}
