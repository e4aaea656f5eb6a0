/* Several processes prepare at once, and are timed one at a time. compare/turns.py is the other
 * side of this exchange. */
#include "bench.h"

const cli_option BENCH_TAKE_TURNS = {
    "--take-turns", NULL, "wait for a line of input before and after each timing", false};

static cli_result announce_and_wait(const cli_arguments *arguments, const char *word)
{
    if (!cli_has(arguments, &BENCH_TAKE_TURNS))
        return CLI_DONE;

    puts(word);
    CLI_TRY(cli_flush());
    return getchar() == '\n' ? CLI_DONE : cli_fail("the turn did not come");
}

cli_result bench_begin_turn(const cli_arguments *arguments)
{
    return announce_and_wait(arguments, "ready");
}

cli_result bench_end_turn(const cli_arguments *arguments)
{
    return announce_and_wait(arguments, "timed");
}
