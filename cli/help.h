/* The help, made from the tables of commands and options. Both return LL_OK. */
#ifndef LL_CLI_HELP_H
#define LL_CLI_HELP_H

#include "cli/command.h"

ll_status print_overview(const command *const *commands, size_t count);
ll_status print_command_help(const command *c);

#endif
