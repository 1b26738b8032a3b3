/* A table that numbers names in the order that they come, and finds them again. */
#ifndef LL_BASE_NAME_TABLE_H
#define LL_BASE_NAME_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define LL_NO_NAME UINT32_MAX

/* Starts zeroed. */
typedef struct ll_name_table {
    char **names;
    size_t capacity;
    uint32_t count;
    uint32_t *slots; /* each holds an index and 1, or 0 */
    size_t slot_count;
} ll_name_table;

/* Its index, or LL_NO_NAME. */
uint32_t ll_name_table_find(const ll_name_table *table, const char *name);
/* Gives the name's index. A new name is copied, and gets what `count` was. */
ll_status ll_name_table_add(ll_name_table *table, const char *name, uint32_t *index, ll_error *error);
void ll_name_table_free(ll_name_table *table);

#endif
