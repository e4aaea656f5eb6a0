/* The decimal digits of a long number, in time that is close to linear. */
#ifndef WS_ANALYSIS_DIGITS_H
#define WS_ANALYSIS_DIGITS_H

#include <gmp.h>

#include "base/status.h"

/* Writes the digits so that they end at `*text`, and moves that to their start. The number has at
 * most WS_MAX_VARIABLES + 1 bits. */
ws_status ws_write_long_decimal(const mp_limb_t *limbs, size_t size, char **text);

#endif
