/* All the commands, and what parsing, the help, the manual and completion ask of them. */
#ifndef LL_CLI_COMMAND_TABLE_H
#define LL_CLI_COMMAND_TABLE_H

#include "cli/command.h"

extern const command *const command_table[];
extern const size_t command_count;

/* Whether a word only begins the names of commands, as "trace" does. */
bool is_group(const char *word);
/* The rest of the command's name, or NULL if it is not in the group `first`. */
const char *second_word(const command *c, const char *first);
/* `second` is NULL unless `first` is a group. */
ll_status find_command(const char *first, const char *second, const command **found, ll_error *error);

bool takes_list(const command *c);
/* The option that a bare word sets, or NULL. */
const ll_option *operand_option(const command *c);
/* What a synopsis calls the operands. */
const char *operand_name(const command *c);

typedef struct command_list {
    char text[256];
} command_list;

/* Their names, with commas between. */
command_list commands_that_take(const ll_option *option);

#endif
