/* What could come next on a command line. */
#ifndef LL_CLI_HELP_CANDIDATES_H
#define LL_CLI_HELP_CANDIDATES_H

#include <stddef.h>

/* `words` follow the program's name, and the last is being typed. Prints a line for each word that it could
 * become, with any description after a tab. The line ":files" asks the shell to offer files too. */
void print_candidates(const char *const *words, size_t count);

#endif
