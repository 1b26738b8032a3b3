/* Writing for a POSIX shell. */
#ifndef LL_BASE_SHELL_H
#define LL_BASE_SHELL_H

#include <stdio.h>

/* Writes text that a shell reads back as that one word, whatever is in it. */
void ll_shell_write(FILE *stream, const char *word);
/* The same onto a string, cutting what does not fit. */
void ll_shell_append(char *text, size_t size, const char *word);

#endif
