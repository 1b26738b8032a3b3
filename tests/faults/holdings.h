/* What the folder `work` holds, as a line for each thing that must be there whole or not at all. */
#ifndef LL_TESTS_FAULTS_HOLDINGS_H
#define LL_TESTS_FAULTS_HOLDINGS_H

#include <stdbool.h>

typedef struct holdings {
    char lines[1 << 14]; /* each is a name, a tab, and what it holds; the text starts and ends with a newline
                          */
} holdings;

/* Reads the stores as the next command would. After a kill -9, hidden and partial files do not count. */
void take_holdings(holdings *now, bool was_killed);

/* NULL if all of `now` is from before or after a whole job, and has every name from before. A job that
 * `is_done` has left all that it leaves. The text lasts until the next call. */
const char *fault_in_holdings(const holdings *now, const holdings *before, const holdings *after,
                              bool is_done);

void copy_file(const char *from, const char *to);
/* Of its bytes, or 0 if there is no such file. */
unsigned long hash_of_file(const char *path);

#endif
