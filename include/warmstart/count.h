/* Exact model counts, of any size, on the host.
 *
 * A model is an assignment of all of the circuit's variables that satisfies a root. As everywhere,
 * the circuit is assumed to be deterministic; check.h says whether it is. */
#ifndef WARMSTART_COUNT_H
#define WARMSTART_COUNT_H

#include <warmstart/circuit.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_counts ws_counts;

typedef struct ws_count_options {
    size_t struct_size;
    uint32_t root; /* From 0. */
    /* Count only the models with all of these literals. A literal and its opposite leave none. */
    const int32_t *assumptions;
    size_t assumption_count;
    bool per_variable; /* Also count the models that have each literal. */
    size_t max_bytes;  /* For the digits of the numbers held at one time; the default is 1 GiB. */
} ws_count_options;

/* Takes one pass over the circuit, or two with `per_variable`. The result is immutable.
 * WS_OVER_LIMIT past `max_bytes`. WS_BAD_INPUT if an OR counts more models than there are
 * assignments, which shows that the circuit is not deterministic. */
WS_API ws_status ws_circuit_count(const ws_circuit *circuit, const ws_count_options *options,
                                  ws_counts **counts);
WS_API void ws_counts_release(ws_counts *counts);

/* Bytes enough for the text of any of these counts, in either base, and its NUL. 0 for NULL. */
WS_API size_t ws_counts_capacity(const ws_counts *counts);

/* In place of a literal: every model. */
#define WS_ALL_MODELS 0

/* Writes how many of the models have `literal`, in base 10 or 16, with no prefix. The time grows
 * about linearly with the length, and base 16 is the quicker. WS_INVALID if it does not fit
 * `capacity`, or for a literal without `per_variable`. */
WS_API ws_status ws_counts_get(const ws_counts *counts, int32_t literal, int base, char *text,
                               size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
