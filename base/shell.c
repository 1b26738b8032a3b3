/* Between single quotes a shell interprets nothing. */
#include "base/shell.h"

#include <string.h>

#include "base/text.h"

#define APOSTROPHE "'\\''"

static const char *quote_for(const char *word)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./:+@,";
    return *word && word[strspn(word, plain)] == '\0' ? "" : "'";
}

void ll_shell_write(FILE *stream, const char *word)
{
    const char *quote = quote_for(word);
    fputs(quote, stream);
    for (; *word; word++)
        if (*word == '\'')
            fputs(APOSTROPHE, stream);
        else
            fputc(*word, stream);
    fputs(quote, stream);
}

void ll_shell_append(char *text, size_t size, const char *word)
{
    const char *quote = quote_for(word);
    ll_append(text, size, "%s", quote);
    for (; *word; word++)
        ll_append(text, size, "%s", *word == '\'' ? APOSTROPHE : (char[]){*word, '\0'});
    ll_append(text, size, "%s", quote);
}
