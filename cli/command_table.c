/* The table of commands, in the order of the help. */
#include "cli/command_table.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"

extern const command plan_command, sim_command, run_command, size_command, sweep_command, calibrate_command,
    trace_info_command, trace_make_command, trace_convert_command, runs_command, compare_command,
    report_command, export_command, merge_command, devices_command, models_command, targets_command,
    pack_command, materialize_command, manual_command, completions_command;

const command *const command_table[] = {
    &plan_command,        &sim_command,        &run_command,        &size_command,          &sweep_command,
    &calibrate_command,   &trace_info_command, &trace_make_command, &trace_convert_command, &runs_command,
    &compare_command,     &report_command,     &export_command,     &merge_command,         &devices_command,
    &models_command,      &targets_command,    &pack_command,       &materialize_command,   &manual_command,
    &completions_command,
};

const size_t command_count = LL_COUNT(command_table);

const char *second_word(const command *c, const char *first)
{
    size_t length = strlen(first);
    return ll_starts_with(c->name, first) && c->name[length] == ' ' ? c->name + length + 1 : NULL;
}

bool is_group(const char *word)
{
    for (size_t i = 0; i < command_count; i++)
        if (second_word(command_table[i], word))
            return true;
    return false;
}

ll_status find_command(const char *first, const char *second, const command **found, ll_error *error)
{
    const char *names[LL_COUNT(command_table)];
    for (size_t i = 0; i < command_count; i++)
        names[i] = command_table[i]->name;
    char name[128] = "";
    ll_append(name, sizeof name, "%s%s%s", first, second ? " " : "", second ? second : "");
    size_t index = 0;
    LL_TRY(ll_name_find(LL_NAME_LIST(names), "command", name, &index, error));
    *found = command_table[index];
    return LL_OK;
}

bool takes_list(const command *c)
{
    return c->operand && ll_ends_with(c->operand, "...");
}

const ll_option *operand_option(const command *c)
{
    const ll_option *option = NULL;
    return c->operand && !takes_list(c) && ll_option_find(c->operand, &option, NULL) == LL_OK ? option : NULL;
}

const char *operand_name(const command *c)
{
    const ll_option *option = operand_option(c);
    if (option)
        return option->value;
    return c->operand ? c->operand : "";
}

command_list commands_that_take(const ll_option *option)
{
    command_list list = {""};
    for (size_t i = 0; i < command_count; i++)
        if (option->uses & command_table[i]->use)
            ll_append(list.text, sizeof list.text, "%s%s", *list.text ? ", " : "", command_table[i]->name);
    return list;
}
