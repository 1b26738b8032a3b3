/* The names of columns and keys, matched as loosely as people type them. */
#ifndef LL_BASE_COLUMN_H
#define LL_BASE_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

#define LL_NO_COLUMN SIZE_MAX

/* Whether two columns' names have the same letters and digits, in either case. */
bool ll_same_column(const char *a, const char *b);
/* The first of `names` that is the same column as `name`, or LL_NO_COLUMN. */
size_t ll_column_among(ll_names names, const char *name);

#endif
