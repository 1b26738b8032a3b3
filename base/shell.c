/* Between single quotes a shell interprets nothing. */
#include "base/shell.h"

#include <string.h>

void ll_shell_write(FILE *stream, const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:+@,";
    const char *quote = *word && word[strspn(word, plain)] == '\0' ? "" : "'";
    fputs(quote, stream);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", stream);
        else
            fputc(*word, stream);
    fputs(quote, stream);
}
