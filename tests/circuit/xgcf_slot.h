/* One XGCF circuit for the cache's tests: x1 or (not x1 and x2), over 3 variables, with its AND
 * named. */
#ifndef WS_TESTS_CIRCUIT_XGCF_SLOT_H
#define WS_TESTS_CIRCUIT_XGCF_SLOT_H

#include "caches.h"

void store_xgcf(ws_cached handle);

/* Whether variables 2 and 3 are free. */
ws_status set_mask(ws_cached handle, uint8_t second, uint8_t third);

/* Checks the slot's values, gradients and figures, and leaves variable 3 marked as free. */
void check_xgcf_slot(ws_cached handle);

#endif
