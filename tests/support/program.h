/* The program in a process of its own. Its standard input is the file `in`, and its standard error `err`. */
#ifndef LL_TESTS_SUPPORT_PROGRAM_H
#define LL_TESTS_SUPPORT_PROGRAM_H

#include <sys/types.h>

#define TRAFFIC " --requests 4 --input-tokens 20 --output-tokens 3"

/* `line` is the arguments with a space between each two, and the file `out` gets standard output. */
pid_t test_start(const char *line, const char *out);

/* Waits for the exit status, which is -1 after a signal. */
int test_finish(pid_t child);

void check_file(const char *path, const char *part);

/* `part` must be in the file `out` after an answer, and in `err` after a status of 2 or more. */
void check_command(const char *line, int status, const char *part);

#endif
