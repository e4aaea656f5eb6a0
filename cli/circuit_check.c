/* `warmstart circuit check`. */
#include <inttypes.h>
#include <stdlib.h>

#include "circuit_input.h"
#include "common/files.h"

static const char *const verdicts[] = {
    [WS_DETERMINISM_UNKNOWN] = "unknown",
    [WS_DETERMINISM_PROVED] = "proved",
    [WS_DETERMINISM_REFUTED] = "refuted",
};

typedef struct job {
    cli_circuit input;
    ws_check_report report;
    int8_t *counter_example;
} job;

static void print_json(const job *check)
{
    const ws_circuit_info *info = &check->input.info;
    const ws_check_report *report = &check->report;
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_circuit_print_variables(&check->input, &json);
    cli_json_integer(&json, "unused_variables", report->unused_variables);
    cli_json_integer(&json, "roots", info->roots);
    cli_json_integer(&json, "gates", (int64_t)info->gates);
    cli_json_integer(&json, "edges", (int64_t)info->edges);
    cli_json_integer(&json, "depth", info->depth);
    cli_json_boolean(&json, "decomposable", true);
    cli_json_boolean(&json, "smooth", report->smooth);
    cli_json_string(&json, "determinism", verdicts[report->determinism]);
    cli_json_integer(&json, "or_gates", (int64_t)report->or_gates);
    cli_json_integer(&json, "proved_gates", (int64_t)report->proved_gates);
    cli_json_integer(&json, "decision_gates", (int64_t)report->decision_gates);
    if (report->determinism == WS_DETERMINISM_REFUTED)
        cli_circuit_print_literals(&check->input, &json, "counter_example", check->counter_example);
    cli_json_end(&json);
}

static void print_text(const job *check)
{
    const ws_circuit_info *info = &check->input.info;
    const ws_check_report *report = &check->report;
    printf("variables     %" PRIu32 ", %" PRIu32 " unused\n", info->variables,
           report->unused_variables);
    printf("roots         %" PRIu32 "\n", info->roots);
    printf("gates         %" PRIu64 "\n", info->gates);
    printf("edges         %" PRIu64 "\n", info->edges);
    printf("depth         %" PRIu32 "\n", info->depth);
    printf("decomposable  yes\n");
    printf("smooth        %s\n", report->smooth ? "yes" : "no");
    printf("OR gates      %" PRIu64 ", %" PRIu64 " proved deterministic, %" PRIu64
           " of those as decisions\n",
           report->or_gates, report->proved_gates, report->decision_gates);
    printf("determinism   %s\n", verdicts[report->determinism]);
    if (report->determinism == WS_DETERMINISM_REFUTED) {
        printf("two children of one OR are both true given: ");
        cli_circuit_print_literals(&check->input, NULL, NULL, check->counter_example);
    }
}

static cli_result perform(const cli_arguments *arguments, job *check)
{
    ws_check_options options = {.struct_size = sizeof options};
    CLI_TRY(cli_get_number(arguments, OPTION(STEPS), 1, INT64_MAX, &options.max_steps));
    CLI_TRY(cli_circuit_read(arguments, &check->input));
    options.counter_example = check->counter_example = cli_allocate(check->input.info.variables, 1);
    CLI_CHECK(ws_circuit_check(check->input.circuit, &options, &check->report));

    if (cli_has(arguments, OPTION(JSON)))
        print_json(check);
    else
        print_text(check);
    CLI_TRY(cli_flush());

    if (check->report.determinism == WS_DETERMINISM_REFUTED)
        return cli_fail("%s is not deterministic, so its counts and marginals may be wrong",
                        cli_input_name(arguments->operands[0]));
    if (check->report.determinism == WS_DETERMINISM_UNKNOWN)
        cli_note("found neither a proof nor a counter-example; more --steps may find one");
    return CLI_DONE;
}

static cli_result run_command(const cli_arguments *arguments)
{
    job check = {.report = {.struct_size = sizeof check.report}};
    cli_result result = perform(arguments, &check);
    free(check.counter_example);
    cli_circuit_free(&check.input);
    return result;
}

const cli_command cli_circuit_check = {
    .syntax =
        {
            .name = "circuit check",
            .operands = "FILE",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Describe a circuit, and try to prove that it is deterministic",
            .details = "The exit status is 1 for a broken file, and for a circuit that is shown\n"
                       "not to be deterministic.",
            .options = CLI_OPTIONS(OPTION(VARS), OPTION(STEPS), OPTION(JSON)),
        },
    .run = run_command,
};
