#include "circuit/formats/weights.h"

#include <inttypes.h>
#include <math.h>

static ws_status read_source(const ws_source *source, ws_weights *weights)
{
    weights->name = ws_copy_string(ws_source_name(source));
    if (!weights->name)
        return WS_NO_MEMORY;

    ws_tokens tokens;
    ws_status status = ws_tokens_open(&tokens, source);
    if (status == WS_OK)
        status = ws_read_weights(&tokens, weights);
    ws_tokens_close(&tokens);
    return status;
}

static ws_status load(ws_source source, ws_weights **result)
{
    ws_weights *weights = ws_allocate(1, sizeof *weights);
    ws_status status = weights ? read_source(&source, weights) : WS_NO_MEMORY;
    if (status == WS_OK)
        *result = weights;
    else
        ws_weights_release(weights);
    return status;
}

ws_status ws_weights_load(const char *path, ws_weights **weights)
{
    WS_REQUIRE(weights);
    *weights = NULL;
    WS_REQUIRE(path);
    return load((ws_source){.path = path}, weights);
}

ws_status ws_weights_parse(const void *data, size_t size, const char *name, ws_weights **weights)
{
    WS_REQUIRE(weights);
    *weights = NULL;
    if (size > 0)
        WS_REQUIRE(data);
    return load((ws_source){.data = data, .size = size, .name = name}, weights);
}

void ws_weights_release(ws_weights *weights)
{
    if (!weights)
        return;
    ws_array_free(&weights->listed);
    ws_free(weights->name);
    ws_free(weights);
}

uint32_t ws_weights_variables(const ws_weights *weights)
{
    return weights ? WS_MAX(weights->largest, weights->header_variables) : 0;
}

ws_status ws_weights_check(const ws_weights *weights, uint32_t variables, const char *owner)
{
    if (weights->listed.count == 0 && variables > 0)
        return ws_fail_at(WS_BAD_INPUT, weights->name, weights->last_line,
                          "the file has no weights: expected lines such as \"c p weight 1 0.3 0\", "
                          "\"w 1 0.3\", \"c weights 0.3 0.7\" or \"1 0.3\"");

    for (size_t i = 0; weights->largest > variables && i < weights->listed.count; i++) {
        const ws_weighted_variable *entry = &weights->listed.items[i];
        uint32_t line = entry->lines[0] ? entry->lines[0] : entry->lines[1];
        if (entry->variable > variables)
            return ws_fail_at(WS_BAD_INPUT, weights->name, line,
                              "a weight for variable %" PRIu32 ", but %s has only %" PRIu32,
                              entry->variable, owner, variables);
    }

    if (weights->show_line && weights->first_hidden <= variables)
        return ws_fail_at(WS_BAD_INPUT, weights->name, weights->show_line,
                          "\"c p show\" leaves out variable %" PRIu32
                          ", which asks for a projected "
                          "count; those are not supported, so remove the line to sum over all",
                          weights->first_hidden);
    return WS_OK;
}

/* Signs that the weights were written for another circuit. */
static void warn_of_mismatch(const ws_weights *weights, uint32_t variables)
{
    if (weights->header_line && weights->header_variables != variables)
        ws_warn_at(weights->name, weights->header_line,
                   "the header declares %" PRIu32 " variables, but the circuit has %" PRIu32,
                   weights->header_variables, variables);
    else if (weights->dialect == WS_DIALECT_MINIC2D && weights->largest < variables)
        ws_warn_at(weights->name, weights->listed.items[0].lines[0],
                   "the line weighs %" PRIu32 " of the circuit's %" PRIu32
                   " variables; the others weigh 1 both ways",
                   weights->largest, variables);
}

ws_status ws_weights_get_logs(const ws_weights *weights, uint32_t variables, double *log_true,
                              double *log_false)
{
    WS_REQUIRE(weights);
    WS_TRY(ws_weights_check(weights, variables, "the circuit"));
    if (variables == 0)
        return WS_OK;
    WS_REQUIRE(log_true);
    WS_REQUIRE(log_false);
    warn_of_mismatch(weights, variables);

    double unlisted = weights->dialect == WS_DIALECT_CACHET ? -M_LN2 : 0;
    for (uint32_t i = 0; i < variables; i++) {
        log_true[i] = unlisted;
        log_false[i] = unlisted;
    }
    for (size_t i = 0; i < weights->listed.count; i++) {
        const ws_weighted_variable *entry = &weights->listed.items[i];
        log_true[entry->variable - 1] = entry->logs[0];
        log_false[entry->variable - 1] = entry->logs[1];
    }
    return WS_OK;
}
