/* Finds the command that the first words name, and runs it. */
#include <string.h>

#include "commands.h"

static const char program[] = "warmstart";

/* Whether the command's name is `word`, or starts with it as its first word. */
static bool in_group(const cli_command *command, const char *word)
{
    size_t length = strcspn(command->syntax.name, " ");
    return length == strlen(word) && strncmp(command->syntax.name, word, length) == 0;
}

/* How many of the words name this command; 0 if they do not. */
static int match(const cli_command *command, char *const *words)
{
    if (!words[0] || !in_group(command, words[0]))
        return 0;

    const char *rest = command->syntax.name + strlen(words[0]);
    if (!*rest)
        return 1;
    return words[1] && strcmp(rest + 1, words[1]) == 0 ? 2 : 0;
}

static bool is_group(const char *word)
{
    for (const cli_command *const *command = cli_commands; *command; command++)
        if (in_group(*command, word))
            return true;
    return false;
}

static bool is_help(const char *word)
{
    return word &&
           (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0);
}

/* `group` may be NULL, for every command. */
static void print_commands(FILE *file, const char *group)
{
    fprintf(file, "Usage: %s COMMAND [ARGUMENT...]\n\nCommands:\n", program);
    for (const cli_command *const *command = cli_commands; *command; command++)
        if (!group || in_group(*command, group))
            fprintf(file, "  %-16s%s\n", (*command)->syntax.name, (*command)->syntax.summary);
    fprintf(file, "\nEach command takes --help and --json. `%s --version` prints the version.\n",
            program);
}

static cli_result run(const cli_command *command, char *const *words, bool help)
{
    cli_arguments arguments;
    cli_result result =
        cli_parse(&command->syntax, help ? (char *[]){"--help", NULL} : words, &arguments);
    if (result == CLI_DONE && arguments.help)
        cli_print_help(program, &command->syntax);
    else if (result == CLI_DONE)
        result = command->run(&arguments);
    cli_arguments_free(&arguments);

    if (result == CLI_WRONG_USAGE)
        fprintf(stderr, "See `%s %s --help`.\n", program, command->syntax.name);
    return result;
}

static cli_result dispatch(char *const *words)
{
    if (words[0] && strcmp(words[0], "--version") == 0) {
        printf("%s %s\n", program, ws_version());
        return CLI_DONE;
    }
    if (words[0] && strcmp(words[0], "--manual") == 0) {
        cli_print_manual();
        return CLI_DONE;
    }

    bool help = is_help(words[0]);
    words += help;
    for (const cli_command *const *command = cli_commands; *command; command++) {
        int length = match(*command, words);
        if (length > 0)
            return run(*command, words + length, help);
    }

    const char *group = words[0] && is_group(words[0]) ? words[0] : NULL;
    const char *unknown = words[group != NULL];
    if (help || is_help(unknown)) {
        print_commands(stdout, group);
        return CLI_DONE;
    }

    if (unknown)
        cli_message("error", "unknown command \"%s%s%s\"", group ? group : "", group ? " " : "",
                    unknown);
    print_commands(stderr, group);
    return CLI_WRONG_USAGE;
}

int main(int argc, char **argv)
{
    cli_start(program);
    cli_result result = dispatch(argv + (argc > 0));
    return (int)(result == CLI_DONE ? cli_flush() : result);
}
