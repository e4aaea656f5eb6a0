/* `warmstart circuit save`. */
#include <inttypes.h>

#include "circuit_input.h"
#include "common/files.h"

static cli_result save(const cli_arguments *arguments, const cli_circuit *input, const char *path)
{
    size_t size = 0;
    CLI_CHECK(ws_circuit_serialize(input->circuit, NULL, 0, &size));
    CLI_CHECK(ws_circuit_save(input->circuit, path));
    if (!cli_has(arguments, OPTION(JSON)))
        return CLI_DONE;

    cli_text key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, ws_circuit_key(input->circuit));
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_circuit_print_variables(input, &json);
    cli_json_string(&json, "output", path);
    cli_json_integer(&json, "bytes", (int64_t)size);
    cli_json_string(&json, "key", key.text);
    cli_json_end(&json);
    return CLI_DONE;
}

static cli_result run_command(const cli_arguments *arguments)
{
    const char *path = cli_value(arguments, OPTION(OUTPUT));
    if (!path)
        return cli_misuse("-o is needed, to name the file to write");
    CLI_TRY(cli_check_output_path(path));

    cli_circuit input;
    cli_result result = cli_circuit_read(arguments, &input);
    if (result == CLI_DONE)
        result = save(arguments, &input, path);
    cli_circuit_free(&input);
    return result;
}

const cli_command cli_circuit_save = {
    .syntax =
        {
            .name = "circuit save",
            .operands = "FILE -o OUT",
            .min_operands = 1,
            .max_operands = 1,
            .summary = "Save a circuit in warmstart's own checksummed format",
            .details = "OUT holds the variable count, so it needs no --vars or .vtree file.",
            .options = CLI_OPTIONS(OPTION(OUTPUT), OPTION(VARS), OPTION(JSON)),
        },
    .run = run_command,
};
