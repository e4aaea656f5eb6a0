/* The manual page, whose commands and options come from the tables that --help prints. */
#include <string.h>

#include "commands.h"

#define GAP "@COMMANDS@\n"

extern const char cli_manual_frame[];

/* A line of roff must not start with a dot or a quote. */
static void print_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n')
            fputs("\\&", stdout);
        if (*at == '\\')
            fputs("\\e", stdout);
        else if (*at == '-')
            fputs("\\-", stdout);
        else if (*at == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*at);
    }
}

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_command(const cli_syntax *syntax)
{
    print_line(".SS warmstart ", syntax->name, "\n");
    print_line("", syntax->summary, ".\n.PP\n");
    print_line("\\fBwarmstart ", syntax->name, "\\fR");
    if (syntax->operands)
        print_line(" ", syntax->operands, "");
    puts(" [OPTION...]");

    for (const cli_option *const *at = syntax->options; at && *at; at++) {
        print_line(".TP\n\\fB", (*at)->name, "\\fR");
        if ((*at)->value)
            print_line(" \\fI", (*at)->value, "\\fR");
        print_line("\n", (*at)->help, "\n");
    }
    if (syntax->details)
        print_line(".PP\n.nf\n", syntax->details, "\n.fi\n");
}

void cli_print_manual(void)
{
    const char *gap = strstr(cli_manual_frame, GAP);
    printf(".TH WARMSTART 1 \"\" \"warmstart %s\" \"User Commands\"\n.nh\n.ad l\n", ws_version());
    fwrite(cli_manual_frame, 1, (size_t)(gap - cli_manual_frame), stdout);
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command(&(*command)->syntax);
    fputs(gap + strlen(GAP), stdout);
}
