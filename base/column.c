/* Matching the names of columns. */
#include "base/column.h"

#include "base/decimal.h"

/* The next letter, in lower case, or digit of a name, or 0 at its end. */
static int next_of_name(const char **name)
{
    while (**name) {
        int c = (unsigned char)*(*name)++;
        int lower = c | ('a' - 'A');
        if (ll_is_digit((char)c) || (lower >= 'a' && lower <= 'z'))
            return lower;
    }
    return 0;
}

bool ll_same_column(const char *a, const char *b)
{
    for (int c = next_of_name(&a); c == next_of_name(&b); c = next_of_name(&a))
        if (c == 0)
            return true;
    return false;
}

size_t ll_column_among(ll_names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (ll_same_column(ll_name_at(names, i), name))
            return i;
    return LL_NO_COLUMN;
}
