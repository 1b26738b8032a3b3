/* Figures as people read them, for the cells of tables and for sentences. */
#ifndef LL_CLI_PRINT_CELLS_H
#define LL_CLI_PRINT_CELLS_H

#include <loadline/values.h>

#include "base/number.h"
#include "base/text.h"
#include "ops/workspace.h"

/* Each is "-" for nothing. */
ll_shown bytes_cell(uint64_t bytes);
/* In seconds from 100 of them on. */
ll_shown ms_cell(double ms);
/* In microseconds below a millisecond. */
ll_shown fine_ms_cell(double ms);
/* With its sign. */
ll_shown percent_cell(double share);

/* "1 run", "1,200 runs". */
ll_item counted(uint64_t count, const char *noun);

/* "2 threads", "132 multiprocessors". */
ll_item counted_units(ll_processor processor);

/* A node's five figures, with tabs between them. */
#define MEMORY_HEADINGS "stored\tderived\tactivations\tworkspace\tstate"
ll_item memory_cells(const ll_node_memory *memory);

#endif
