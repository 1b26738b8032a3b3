/* The words that the help and the manual share. */
#ifndef LL_CLI_HELP_WORDING_H
#define LL_CLI_HELP_WORDING_H

#include "api/options.h"

extern const char program_summary[];
extern const char *const topic_headings[LL_TOPIC_COUNT];

typedef struct phrase {
    char text[512];
} phrase;

/* Its help, with its default. */
phrase option_meaning(const ll_option *option);
/* "one of a, b, c", or nothing. */
phrase option_choices(const ll_option *option);

/* The next of a command's examples. Leaves `rest` NULL after the last. */
phrase take_example(const char **rest);

#endif
