/* Weights as they are written, turned into logs without passing through a double: 1e-400 is not 0,
 * and 1 - 0.99999999999999999999 is 1e-20. */
#ifndef WS_FORMATS_DECIMAL_H
#define WS_FORMATS_DECIMAL_H

#include "circuit/formats/tokens.h"

typedef struct ws_written_weight {
    bool negative;         /* Then the logs are those of its size. */
    double log;            /* Of W; -inf for 0. */
    double log_complement; /* Of 1 - W; NaN if W is over 1. */
} ws_written_weight;

/* Reads a decimal, with an optional exponent, or a fraction of two. The message has no place. */
ws_status ws_parse_weight(ws_word word, ws_written_weight *weight);

#endif
