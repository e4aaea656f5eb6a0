/* What each fast number format can be trusted with, for one program. */
#ifndef WS_CIRCUIT_PRECISION_H
#define WS_CIRCUIT_PRECISION_H

#include "circuit/plan.h"

/* The split format spans this many powers of two each way, so a sum of exponents fits 31 bits. */
enum { WS_SPLIT_RANGE = 1 << 29 };

/* A bound on the error of a marginal, when every value keeps a double's whole fraction. */
double ws_f64_noise(const ws_program *program);

ws_limits ws_plain_limits(const ws_settings *settings);
ws_limits ws_split_limits(const ws_settings *settings);

/* Sets `limits` and `bias`. */
void ws_fit_split(ws_settings *settings);

/* The first fast format that suits the program, or else `wanted` if that can be. Sets `limits`, and
 * `bias` and `spare_bits` where the format has them. */
ws_format ws_choose_format(const ws_program *program, ws_settings *settings, ws_format wanted);

/* Sets `limits` and `bias`. False unless the plan is for f32 and the program so small in variables
 * that 4 bytes keep the accuracy in the worst case, and the range that ordinary weights need. */
bool ws_fit_compact(const ws_program *program, ws_settings *settings);

#endif
