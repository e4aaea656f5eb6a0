/* warmstart-bench [SUITE] [OPTION]...: picks the suite, opens its device and its JSON file. */
#include <errno.h>
#include <string.h>

#include "bench.h"

static const char PROGRAM[] = "warmstart-bench";

/* Every suite's heading says all that this one has to. */
static cli_result hold(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)device, (void)json;
    return bench_begin_turn(arguments);
}

static const bench_suite DEVICE = {
    .syntax = {.name = "device",
               .summary = "Name the device that would be timed",
               .details = "While it waits for its turn, it holds the device open.",
               .options = CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON, &BENCH_TAKE_TURNS)},
    .run = hold,
};

/* The first is the default. */
static const bench_suite *const SUITES[] = {
    &BENCH_CIRCUITS, &BENCH_FIRST_GRADIENT, &BENCH_FLOOR,
    &BENCH_ANSWERS,  &BENCH_CIRCUIT_CACHE,  &BENCH_KERNEL_CACHE,
    &BENCH_LAUNCH,   &BENCH_OPTIMISER,      &BENCH_STREAMS,
    &DEVICE,
};

const cli_option BENCH_DEVICE = {"--device", "NAME", "such as cpu or cuda:1; default: the fastest",
                                 false};
const cli_option BENCH_JSON = {"--json", "FILE", "also write the figures there", false};

static cli_result run_on(const bench_suite *suite, const cli_arguments *arguments,
                         ws_device *device)
{
    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(device, &info));
    printf("%s on %s (%s), warmstart %s\n", suite->syntax.name, info.name, info.model,
           ws_version());

    const char *path = cli_value(arguments, &BENCH_JSON);
    if (!path)
        return suite->run(arguments, device, NULL);

    cli_json json = {.file = fopen(path, "w")};
    if (!json.file)
        return cli_fail("cannot create %s: %s", path, strerror(errno));
    cli_json_object(&json, NULL);
    cli_json_string(&json, "suite", suite->syntax.name);
    cli_json_string(&json, "device", info.name);
    cli_json_string(&json, "model", info.model);
    cli_json_string(&json, "driver", info.driver);
    cli_json_string(&json, "version", ws_version());

    cli_result result = suite->run(arguments, device, &json);
    while (json.depth > 0)
        cli_json_end(&json);
    bool failed = ferror(json.file);
    return fclose(json.file) != 0 || failed ? cli_fail("cannot write %s", path) : result;
}

static cli_result run(const bench_suite *suite, const cli_arguments *arguments)
{
    if (arguments->help) {
        cli_print_help(PROGRAM, &suite->syntax);
        puts("\nSuites:");
        for (size_t at = 0; at < CLI_COUNT_OF(SUITES); at++)
            printf("  %-15s %s\n", SUITES[at]->syntax.name, SUITES[at]->syntax.summary);
        return CLI_DONE;
    }

    ws_device *device;
    CLI_CHECK(ws_device_open(cli_value(arguments, &BENCH_DEVICE), &device));
    cli_result result = run_on(suite, arguments, device);
    ws_device_release(device);
    return result;
}

int main(int count, char **words)
{
    cli_start(PROGRAM);
    setvbuf(stdout, NULL, _IOLBF, 0);

    const bench_suite *suite = SUITES[0];
    char **rest = words + 1;
    for (size_t at = 0; count > 1 && at < CLI_COUNT_OF(SUITES); at++) {
        if (strcmp(words[1], SUITES[at]->syntax.name) == 0) {
            suite = SUITES[at];
            rest = words + 2;
        }
    }

    cli_arguments arguments;
    cli_result result = cli_parse(&suite->syntax, rest, &arguments);
    if (result == CLI_DONE)
        result = run(suite, &arguments);
    cli_arguments_free(&arguments);
    if (result == CLI_DONE)
        result = cli_flush();
    return (int)result;
}
