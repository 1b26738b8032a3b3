/* Writing a file whole or not at all: it takes its name only when every byte is on disk. */
#ifndef LL_BASE_OUTPUT_H
#define LL_BASE_OUTPUT_H

#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

/* Writes to `stream`, and need not check its writes: whoever opened the stream does. */
typedef ll_status ll_write_fn(void *source, FILE *stream, ll_error *error);

/* "-" is standard output. A name that ends in .zst or .gz is compressed. A device or a pipe is written in
 * place. If anything fails, an earlier file of that name is untouched. */
ll_status ll_write_file(const char *path, ll_write_fn *write, void *source, ll_error *error);

/* The same into memory, followed by a NUL. `name` selects the compression. The caller frees `bytes`. */
ll_status ll_write_memory(const char *name, ll_write_fn *write, void *source, char **bytes, size_t *size,
                          ll_error *error);

#endif
