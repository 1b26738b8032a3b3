/* The help. */
#include "cli/help.h"

#include <string.h>

enum {
    HELP_COLUMN = 32,
    PAGE_WIDTH = 100
};

static void print_examples(const char *lines, size_t most)
{
    for (size_t i = 0; *lines && i < most; i++) {
        size_t length = strcspn(lines, "\n");
        printf("  loadline %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

ll_status print_overview(const command *const *commands, size_t count)
{
    puts(
        "loadline plans a model's memory, simulates traffic on that plan, then runs it and checks the prediction.\n\nExamples");
    for (size_t i = 0; i < count; i++)
        if (commands[i]->use & (LL_FOR_PLAN | LL_FOR_SIM | LL_FOR_RUN))
            print_examples(commands[i]->examples, 1);
    puts("\nCommands");
    for (size_t i = 0; i < count; i++)
        printf("  %-15s%s\n", commands[i]->name, commands[i]->summary);
    puts("\nloadline COMMAND --help lists a command's flags.\n"
         "Exit status: 0 done, 1 the answer is no, 2 bad input, 3 the environment failed.");
    return LL_OK;
}

static void print_wrapped(int column, const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + length > PAGE_WIDTH)
            column = printf("\n") - 1;
        column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const ll_option *option, bool is_operand)
{
    char help[512];
    ll_copy(help, sizeof help, option->help);
    ll_names choices = option->choices ? option->choices() : (ll_names){0};
    const char *separator = ": ";
    for (size_t i = 0; i < choices.count; i++)
        if (ll_name_at(choices, i) && ll_append(help, sizeof help, "%s%s", separator, ll_name_at(choices, i)))
            separator = ", ";
    if (is_operand)
        print_wrapped(printf("  %s", option->value), help);
    else
        print_wrapped(printf("  --%s %s", option->name, option->value ? option->value : ""), help);
}

ll_status print_command_help(const command *c)
{
    const ll_option *operand = NULL;
    const char *operands = c->operand ? c->operand : "";
    if (c->operand && !ll_ends_with(c->operand, "...") && ll_option_find(c->operand, &operand, NULL) == LL_OK)
        operands = operand->value;
    printf("loadline %s%s%s: %s\n\nExamples\n", c->name, *operands ? " " : "", operands, c->summary);
    print_examples(c->examples, SIZE_MAX);
    puts("\nFlags");
    for (const ll_option *option = ll_option_table; option < ll_option_table + ll_option_count; option++)
        if (option->uses & c->use)
            print_option(option, option == operand);
    return LL_OK;
}
