/* Weights files, in every dialect. */
#include <math.h>
#include <stdio.h>

#include "fuzz.h"

enum { MOST_VARIABLES = 4096, FIXED_BYTES = 1 << 20, BYTES_PER_BYTE = 200 };

/* A weight that a double holds is the same when the C library has written it. */
static void check_rewritten(double log_weight)
{
    const double largest_log = 600, tolerance = 1e-12;
    if (fabs(log_weight) > largest_log)
        return;

    char text[96];
    int size = snprintf(text, sizeof text, "1 %.17g\n-1 1\n", exp(log_weight));
    ws_weights *weights;
    double log_true, log_false;
    fuzz_ok(ws_weights_parse(text, (size_t)size, NULL, &weights));
    fuzz_ok(ws_weights_get_logs(weights, 1, &log_true, &log_false));
    fuzz_check(fabs(log_true - log_weight) < tolerance && log_false == 0);
    ws_weights_release(weights);
}

static void check_logs(const ws_weights *weights, uint32_t variables)
{
    double *logs = ws_allocate(2 * (size_t)variables, sizeof *logs);
    fuzz_check(logs);
    if (fuzz_accepts(ws_weights_get_logs(weights, variables, logs, logs + variables))) {
        for (uint32_t index = 0; index < 2 * variables; index++)
            fuzz_check(logs[index] < INFINITY);
        if (variables)
            check_rewritten(logs[0]);
    }
    ws_free(logs);
}

void fuzz_weights(char *data, size_t size)
{
    ws_weights *weights;
    size_t before = fuzz_bytes_allocated();
    bool is_read = fuzz_accepts(ws_weights_parse(data, size, "weights", &weights));
    bool is_plain = *data && strchr("cpw-123456789", *data);
    fuzz_check(!is_plain || fuzz_bytes_allocated() - before < FIXED_BYTES + BYTES_PER_BYTE * size);
    fuzz_check(is_read || ws_starts_with(ws_last_error(), "weights:"));
    if (!is_read)
        return;

    uint32_t variables = WS_MIN(ws_weights_variables(weights), MOST_VARIABLES);
    check_logs(weights, variables);
    check_logs(weights, size % 2 ? variables + 1 : variables / 2);
    ws_weights_release(weights);
}
