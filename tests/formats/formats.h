/* What the tests of the readers share. */
#ifndef WS_TESTS_FORMATS_H
#define WS_TESTS_FORMATS_H

#include "support/support.h"

/* One function of three variables in each format: (x1 and x2) or (not x1 and not x3). */
extern const char sample_c2d[];
extern const char sample_d4[];
extern const char sample_sdd[];
enum { SAMPLE_MODELS = 0x8d };

/* Loads a text that messages call "in". */
ws_status parse(const void *data, size_t size, ws_circuit **circuit);

/* Releases the circuit, and gives its truth table over variables 1 to 3: bit n is its value where
 * the bits of n are theirs. */
unsigned take_models(ws_circuit *circuit);

/* The warnings since the last call, one on each line. */
const char *take_warnings(void);

int test_circuits(void);
int test_compression(void);
int test_refusals(void);
int test_weights(void);

#endif
