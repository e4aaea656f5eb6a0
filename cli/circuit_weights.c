#include "circuit_weights.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool has_pairs(ws_input input)
{
    return input == WS_INPUT_WEIGHTS || input == WS_INPUT_LOG_WEIGHTS;
}

/* `variables` is a number, or a word for one. */
static cli_result fail_shape(const cli_weights *weights, const char *variables)
{
    char *shape = cli_array_shape_text(&weights->array);
    if (has_pairs(weights->input))
        cli_message("error",
                    "%s: the shape is %s, but weights need (ROWS, %s, 2) or (%s, 2), true before "
                    "false; for one number per variable, add --input probabilities or logits",
                    weights->name, shape, variables, variables);
    else
        cli_message("error", "%s: the shape is %s, but this input needs (ROWS, %s) or (%s,)",
                    weights->name, shape, variables, variables);
    free(shape);
    return CLI_FAILED;
}

static cli_result read_array(const cli_bytes *bytes, cli_weights *weights)
{
    cli_array *array = &weights->array;
    CLI_TRY(cli_npy_parse(bytes, weights->name, array));
    if (array->kind != 'f' ||
        (array->item_bytes != sizeof(float) && array->item_bytes != sizeof(double)))
        return cli_fail("%s: the array's type is %c%zu, but weights must be float32 or float64",
                        weights->name, array->kind, array->item_bytes);

    bool pairs = has_pairs(weights->input);
    int axes = array->axes - pairs;
    if (axes < 1 || axes > 2 || (pairs && array->shape[axes] != 2) ||
        array->shape[axes - 1] > WS_MAX_VARIABLES)
        return fail_shape(weights, "VARIABLES");
    if (array->count == 0)
        return cli_fail("%s: the array has no weights in it", weights->name);

    weights->variables = (uint32_t)array->shape[axes - 1];
    weights->batched = axes == 2;
    weights->rows = weights->batched ? array->shape[0] : 1;
    return CLI_DONE;
}

static cli_result read_text(const cli_bytes *bytes, cli_weights *weights)
{
    if (weights->input != WS_INPUT_WEIGHTS)
        return cli_misuse("--input describes a .npy file, and %s is not one", weights->name);
    CLI_CHECK(ws_weights_parse(bytes->data, bytes->size, weights->name, &weights->text));
    weights->variables = ws_weights_variables(weights->text);
    return CLI_DONE;
}

cli_result cli_weights_read(const cli_arguments *arguments, cli_weights *weights)
{
    int input = WS_INPUT_WEIGHTS;
    const char *path = cli_value(arguments, OPTION(WEIGHTS));
    *weights = (cli_weights){.rows = 1};
    CLI_TRY(cli_get_choice(arguments, OPTION(INPUT), &input));
    if (!path)
        return cli_has(arguments, OPTION(INPUT)) ? cli_misuse("--input needs --weights") : CLI_DONE;

    weights->name = cli_input_name(path);
    weights->input = (ws_input)input;
    cli_bytes bytes;
    cli_result result = cli_read_file(path, &bytes);
    if (result == CLI_DONE)
        result = cli_is_npy(&bytes) ? read_array(&bytes, weights) : read_text(&bytes, weights);
    free(bytes.data);
    return result;
}

void cli_weights_free(cli_weights *weights)
{
    ws_weights_release(weights->text);
    free(weights->array.data);
}

cli_result cli_weights_check_shape(const cli_weights *weights, uint32_t variables)
{
    if (!weights->array.data || weights->variables == variables)
        return CLI_DONE;
    return fail_shape(weights, cli_number_text(variables, false).text);
}

/* log(1 / (1 + exp(-logit))), with no overflow on either side. */
static double log_sigmoid(double logit)
{
    return fmin(logit, 0) - log1p(exp(-fabs(logit)));
}

/* The log weight of one literal; `side` is 1 for a false one. NaN if the value is not valid. */
static double log_weight(ws_input input, double value, int side)
{
    switch (input) {
    case WS_INPUT_WEIGHTS:
        return log(value);
    case WS_INPUT_PROBABILITIES:
        return side ? log1p(-value) : log(value);
    case WS_INPUT_LOGITS:
        return log_sigmoid(side ? -value : value);
    default:
        return value;
    }
}

static cli_result fail_value(const cli_weights *weights, size_t cell, double value)
{
    const char *cause = "is not a number";
    if (!isnan(value) && weights->input == WS_INPUT_WEIGHTS)
        cause = "is a negative weight; if these are logs, add --input log-weights";
    else if (!isnan(value))
        cause = "is not a probability, from 0 to 1";
    return cli_fail("%s: row %zu, variable %zu: %g %s", weights->name, cell / weights->variables,
                    cell % weights->variables + 1, value, cause);
}

cli_result cli_weights_get_logs(const cli_weights *weights, uint32_t variables, double *log_true,
                                double *log_false)
{
    if (weights->text)
        return cli_check(ws_weights_get_logs(weights->text, variables, log_true, log_false));

    const cli_array *array = &weights->array;
    double *tables[] = {log_true, log_false};
    for (size_t cell = 0; array->data && cell < weights->rows * variables; cell++) {
        for (int side = 0; side < 2; side++) {
            size_t item = has_pairs(weights->input) ? 2 * cell + (size_t)side : cell;
            double value = array->item_bytes == sizeof(float) ? ((float *)array->data)[item]
                                                              : ((double *)array->data)[item];
            tables[side][cell] = log_weight(weights->input, value, side);
            if (isnan(tables[side][cell]))
                return fail_value(weights, cell, value);
        }
    }
    return CLI_DONE;
}
