#include "common/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 24 };

static const cli_option help_option = {"--help", NULL, "Print this help", false};

/* The option that `word` starts with. `attached` is the value in the same word, or NULL. */
static const cli_option *find_option(const cli_syntax *syntax, const char *word,
                                     const char **attached)
{
    for (const cli_option *const *at = syntax->options; at && *at; at++) {
        size_t length = strlen((*at)->name);
        if (strncmp(word, (*at)->name, length) != 0)
            continue;

        const char *rest = word + length;
        bool one_letter = length == 2;
        if (*rest == '\0' || *rest == '=' || one_letter) {
            *attached = *rest ? rest + (*rest == '=') : NULL;
            return *at;
        }
    }
    return NULL;
}

/* Takes one option, and leaves `words` at the last word that it used. */
static cli_result parse_option(const cli_syntax *syntax, char *const **words,
                               cli_arguments *arguments)
{
    const char *word = **words;
    const char *value = NULL;
    const cli_option *option = find_option(syntax, word, &value);
    if (!option)
        return cli_misuse("unknown option %s", word);
    if (!option->value && value)
        return cli_misuse("%s takes no value", option->name);
    if (option->value && !option->repeats && cli_has(arguments, option))
        return cli_misuse("%s is given twice", option->name);

    const char *next = (*words)[1];
    if (option->value && !value && next && strncmp(next, "--", 2) != 0)
        value = *++*words;
    if (option->value && (!value || !*value))
        return cli_misuse("%s needs a value: %s", option->name, option->value);

    arguments->settings[arguments->setting_count++] = (cli_setting){option, value};
    return CLI_DONE;
}

static bool asks_for_help(char *const *words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, help_option.name) == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

cli_result cli_parse(const cli_syntax *syntax, char *const *words, cli_arguments *arguments)
{
    size_t count = 0;
    while (words[count])
        count++;
    *arguments = (cli_arguments){
        .help = asks_for_help(words),
        .operands = cli_allocate(count, sizeof(const char *)),
        .settings = cli_allocate(count, sizeof(cli_setting)),
    };
    if (arguments->help)
        return CLI_DONE;

    for (bool options_ended = false; *words; words++) {
        const char *word = *words;
        if (options_ended || word[0] != '-' || word[1] == '\0')
            arguments->operands[arguments->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            CLI_TRY(parse_option(syntax, &words, arguments));
    }

    if (arguments->operand_count < syntax->min_operands)
        return cli_misuse("too few arguments: expected %s", syntax->operands);
    if (arguments->operand_count > syntax->max_operands)
        return cli_misuse("unexpected argument \"%s\"", arguments->operands[syntax->max_operands]);
    return CLI_DONE;
}

void cli_arguments_free(cli_arguments *arguments)
{
    free((void *)arguments->operands);
    free(arguments->settings);
}

static void print_option(const cli_option *option)
{
    int column = printf("  %s%s%s", option->name, option->value ? " " : "",
                        option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }

    for (const char *line = option->help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
        line += length + (line[length] == '\n');
    }
}

void cli_print_help(const char *program, const cli_syntax *syntax)
{
    printf("Usage: %s", program);
    if (syntax->name)
        printf(" %s", syntax->name);
    if (syntax->operands)
        printf(" %s", syntax->operands);
    printf(" [OPTION...]\n\n%s.\n\nOptions:\n", syntax->summary);

    for (const cli_option *const *at = syntax->options; at && *at; at++)
        print_option(*at);
    print_option(&help_option);
    if (syntax->details)
        printf("\n%s\n", syntax->details);
}

static const cli_setting *find_setting(const cli_arguments *arguments, const cli_option *option)
{
    for (size_t i = 0; i < arguments->setting_count; i++)
        if (arguments->settings[i].option == option)
            return &arguments->settings[i];
    return NULL;
}

bool cli_has(const cli_arguments *arguments, const cli_option *option)
{
    return find_setting(arguments, option) != NULL;
}

const char *cli_value(const cli_arguments *arguments, const cli_option *option)
{
    const cli_setting *setting = find_setting(arguments, option);
    return setting ? setting->value : NULL;
}

const char **cli_values(const cli_arguments *arguments, const cli_option *option, size_t *count)
{
    const char **values = cli_allocate(arguments->setting_count, sizeof(const char *));
    *count = 0;
    for (size_t i = 0; i < arguments->setting_count; i++)
        if (arguments->settings[i].option == option)
            values[(*count)++] = arguments->settings[i].value;
    return values;
}

bool cli_scan_number(const char **text, uint64_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9'; ++*text) {
        uint64_t digit = (uint64_t)(**text - '0');
        if (*number > (UINT64_MAX - digit) / 10)
            return false;
        *number = 10 * *number + digit;
    }
    return *text > start;
}

cli_result cli_get_number(const cli_arguments *arguments, const cli_option *option, uint64_t least,
                          uint64_t most, uint64_t *number)
{
    const char *value = cli_value(arguments, option);
    const char *at = value;
    if (value && (!cli_scan_number(&at, number) || *at || *number < least || *number > most))
        return cli_misuse("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                          option->name, least, most, value);
    return CLI_DONE;
}

cli_result cli_get_choice(const cli_arguments *arguments, const cli_option *option, int *choice)
{
    const char *value = cli_value(arguments, option);
    if (!value)
        return CLI_DONE;

    const char *name = option->value;
    for (int position = 0; *name; position++) {
        size_t length = strcspn(name, "|");
        if (length == strlen(value) && strncmp(name, value, length) == 0) {
            *choice = position;
            return CLI_DONE;
        }
        name += length + (name[length] == '|');
    }
    return cli_misuse("%s takes %s, not \"%s\"", option->name, option->value, value);
}
