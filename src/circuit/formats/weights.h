/* A weights file once it is read. Its size follows the file's, not the largest variable's. */
#ifndef WS_FORMATS_WEIGHTS_H
#define WS_FORMATS_WEIGHTS_H

#include <warmstart/weights.h>

#include "circuit/formats/tokens.h"

typedef enum ws_dialect {
    WS_DIALECT_NONE,
    WS_DIALECT_COMPETITION,
    WS_DIALECT_CACHET,
    WS_DIALECT_MINIC2D,
    WS_DIALECT_D4
} ws_dialect;

/* Each array has the true literal's value, then the false one's. */
typedef struct ws_weighted_variable {
    uint32_t variable;
    uint32_t lines[2]; /* 0 for a literal that is not listed. */
    double logs[2];
} ws_weighted_variable;

struct ws_weights {
    char *name;
    ws_dialect dialect;
    WS_ARRAY(ws_weighted_variable) listed; /* In the file's order. */
    uint32_t largest;
    uint32_t last_line;

    uint32_t header_line; /* Of "p cnf", or 0. */
    uint32_t header_variables;

    uint32_t show_line;    /* Of the first "c p show", or 0. */
    uint32_t first_hidden; /* The first variable that those lines leave out. */
};

/* Fills a zeroed `weights`, apart from its name. */
ws_status ws_read_weights(ws_tokens *tokens, ws_weights *weights);

/* WS_BAD_INPUT if the file weighs none of `variables` variables, or a later one, or projects one
 * away. `owner` is who has that many, such as "the circuit". */
ws_status ws_weights_check(const ws_weights *weights, uint32_t variables, const char *owner);

#endif
