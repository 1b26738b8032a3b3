/* The program: finds the command, reads its flags, runs it, and reports a failure. */
#include <signal.h>
#include <string.h>

#include "api/outputs.h"
#include "base/array.h"
#include "cli/help.h"
#include "cli/print/terminal.h"

static const command *const commands[] = {
    &plan_command,      &sim_command,        &run_command,        &size_command,          &sweep_command,
    &calibrate_command, &trace_info_command, &trace_make_command, &trace_convert_command, &runs_command,
    &compare_command,   &report_command,     &export_command,     &merge_command,         &devices_command,
    &models_command,    &targets_command,    &pack_command,       &materialize_command,
};

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* Moves `words` past the command's name. */
static ll_status find_command(char ***words, const command **found, ll_error *error)
{
    const char *names[LL_COUNT(commands)];
    char name[128] = "";
    ll_append(name, sizeof name, "%s ", **words);
    bool has_two_words = false;
    for (size_t i = 0; i < LL_COUNT(commands); i++) {
        names[i] = commands[i]->name;
        has_two_words |= ll_starts_with(names[i], name);
    }
    ll_copy(name, sizeof name, *(*words)++);
    if (has_two_words && (!**words || is_help(**words)))
        return LL_OK;
    if (has_two_words)
        ll_append(name, sizeof name, " %s", *(*words)++);
    size_t index = 0;
    LL_TRY(ll_name_find(LL_NAME_LIST(names), "command", name, &index, error));
    *found = commands[index];
    return LL_OK;
}

/* Reads --NAME, --NAME=VALUE or --NAME VALUE, and leaves `words` on the last word that it used. */
static ll_status read_flag(const command *c, char ***words, ll_options *options, ll_error *error)
{
    char *name = **words + strspn(**words, "-");
    char *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    const ll_option *option = NULL;
    LL_TRY(ll_option_find(name, &option, error));
    /* A script may name its store on every command. */
    if (!(option->uses & c->use) && strcmp(option->name, "db") != 0)
        return LL_REFUSE(error, "%s does not take --%s; loadline %s --help lists its flags", c->name,
                         option->name, c->name);
    if (!value && !option->value)
        return ll_options_set(options, name, "true", error);
    if (!value && (*words)[1] && !ll_starts_with((*words)[1], "--"))
        value = *++*words;
    return ll_options_set(options, name, value, error);
}

/* A list of operands is gathered over the words that have been read. */
static ll_status read_words(const command *c, char **words, ll_options *options, ll_error *error)
{
    char **operands = words;
    options->operands = (const char *const *)operands;
    for (bool flags_ended = false; *words; words++) {
        if (!flags_ended && strcmp(*words, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && (*words)[0] == '-' && (*words)[1])
            LL_TRY(read_flag(c, &words, options, error));
        else if (c->operand && ll_ends_with(c->operand, "..."))
            operands[options->operand_count++] = *words;
        else if (c->operand && !ll_options_given(options, c->operand))
            LL_TRY(ll_options_set(options, c->operand, *words, error));
        else
            return LL_REFUSE(error, "%s does not know what to do with \"%.80s\"", c->name, *words);
    }
    return LL_OK;
}

static ll_status run(const command *c, char **words, ll_error *error)
{
    for (char **word = words; *word; word++)
        if (is_help(*word))
            return print_command_help(c);
    ll_options *options = NULL;
    progress_meter meter = {0};
    LL_TRY(ll_options_create(&options, error));
    options->progress = (ll_progress){show_progress, &meter};
    options->takes_lists = c->use & (LL_FOR_SIZE | LL_FOR_SWEEP);
    ll_status status = read_words(c, words, options, error);
    if (status == LL_OK)
        status = ll_check_output(options, "out", NULL, error);
    if (status == LL_OK)
        status = c->run(options, error);
    clear_progress(&meter);
    ll_options_destroy(options);
    return status;
}

static ll_status start(char **words, ll_error *error)
{
    if (*words && strcmp(*words, "--version") == 0) {
        printf("loadline %s\n", ll_version());
        return LL_OK;
    }
    bool wants_help = *words && (is_help(*words) || strcmp(*words, "help") == 0);
    words += wants_help;
    const command *c = NULL;
    if (*words)
        LL_TRY(find_command(&words, &c, error));
    if (!c)
        return print_overview(commands, LL_COUNT(commands));
    return wants_help ? print_command_help(c) : run(c, words, error);
}

int main(int argc, char **argv)
{
    /* A file that outgrows its limit is then an error like a full disk, not a death. */
    signal(SIGXFSZ, SIG_IGN);
    ll_error error = {""};
    ll_status status = start(argv + (argc > 0), &error);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = status > LL_DOES_NOT_FIT ? status : LL_FAIL_ERRNO(&error, "write", "standard output");
    if (status != LL_OK && error.message[0])
        fprintf(stderr, "loadline: %s\n", error.message);
    return (int)status;
}
