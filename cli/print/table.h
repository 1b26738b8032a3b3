/* Aligned tables for people. */
#ifndef LL_CLI_PRINT_TABLE_H
#define LL_CLI_PRINT_TABLE_H

#include <stddef.h>

#include "base/error.h"
#include "cli/print/cells.h"

/* Starts as {.layout = "lrr"}: a letter for each column, to align it left or right. */
typedef struct table {
    const char *layout;
    char **cells;
    size_t count, capacity;
    bool has_heading, failed;
} table;

/* Each adds a row, given with tabs between its cells. Cells that are left out are empty. */
void table_heading(table *t, const char *cells);
LL_PRINTF(2) void table_add(table *t, const char *format, ...);

/* Prints the table to standard output, and frees it. */
ll_status table_print(table *t, ll_error *error);

#endif
