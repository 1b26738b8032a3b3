/* What --help prints, made from the tables of commands and options. */
#ifndef LL_CLI_HELP_PAGE_H
#define LL_CLI_HELP_PAGE_H

#include "cli/command.h"

void print_overview(void);
/* Of a word for which is_group holds. */
void print_group_help(const char *group);
void print_command_help(const command *c);

#endif
