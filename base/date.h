/* Dates with a time of day, read to the nanosecond, whatever the locale and the machine's zone. */
#ifndef LL_BASE_DATE_H
#define LL_BASE_DATE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef struct ll_instant {
    uint64_t ns; /* since 1970 began in UTC */
    bool zoned;  /* false if the text gave no zone, and was taken as UTC */
} ll_instant;

/* Reads 2023-11-16 18:15:46.68, 2023-11-16T18:15:46Z, 16 Nov 2023 18:15:46+01:00 or 11/16/2023 6:15 PM.
 * A date whose day and month could be swapped (01/02/2024) is refused.
 * The error reads: NAME is "TEXT", and what is wrong with it. */
ll_status ll_date_read(const char *name, const char *text, ll_instant *instant, ll_error *error);

#endif
