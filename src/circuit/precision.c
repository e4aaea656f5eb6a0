#include "circuit/precision.h"

#include "circuit/numeric/wide.h"

/* The relative error that one value takes on in doubles: up to four products and their sum, or an
 * exponential and a quotient. */
static const double F64_ROUNDING = 8 * 0x1p-53;

/* Dropping a free share below the noise and rescaling the pair can each add as much again, so this
 * is under a third of the accuracy that is promised. */
static const double MOST_NOISE_F64 = 3e-10;
static const double MOST_NOISE_F32 = 3e-8;

/* For the compact format. The promises are 1e-5 and 1e-4, and the outputs are rounded too. */
static const double COMPACT_ROUNDING = 0x1p-24;
static const double MOST_ROOT_ERROR_F32 = 9.8e-6;
static const double MOST_MARGINAL_ERROR_F32 = 5e-5;

enum {
    /* Bits between a format's ends and what is trusted. They cover the count of losses, the count
     * of seeds, and the accuracy. */
    PLAIN_MARGIN = 120,
    /* Formats with no zero use their least number. With this much more, it comes out as 0 in any
     * result, even when divided by the least weight. */
    ZERO_MARGIN = PLAIN_MARGIN + 2 * 1075,
    F64_EXPONENT_BITS = 11,
    MOST_SPARE_BITS = 12,
    /* The range that a row of ordinary weights is given. */
    BITS_PER_VARIABLE = 6,
    /* More where plain doubles could be chosen, because they gain at most a third. */
    PLAIN_BITS_PER_VARIABLE = 8,
    /* Less where the compact format could be, because it halves the time. */
    COMPACT_BITS_PER_VARIABLE = 4,
    COMPACT_RANGE = 511,
    COMPACT_HEADROOM = 16
};

double ws_f64_noise(const ws_program *program)
{
    return WS_MIN(program->roundings * F64_ROUNDING, MOST_NOISE_F64);
}

ws_limits ws_plain_limits(const ws_settings *settings)
{
    return (ws_limits){PLAIN_MARGIN - WS_F64_BIAS, WS_F64_BIAS - PLAIN_MARGIN, settings->f64_noise};
}

/* Smoothing leaves no trace of a variable that no gate mentions. */
static double range_needed(const ws_program *program, const ws_settings *settings,
                           int bits_per_variable)
{
    return (double)bits_per_variable *
           (settings->smooth ? program->used_variables : program->variables);
}

/* Sets `limits`. False if the range is too short for rows of ordinary weights. */
static bool fit_plain(const ws_program *program, ws_settings *settings)
{
    settings->limits = ws_plain_limits(settings);
    return -settings->limits.lowest >= range_needed(program, settings, PLAIN_BITS_PER_VARIABLE);
}

ws_limits ws_split_limits(const ws_settings *settings)
{
    return (ws_limits){ZERO_MARGIN - WS_SPLIT_RANGE, WS_SPLIT_RANGE - PLAIN_MARGIN,
                       settings->f64_noise};
}

void ws_fit_split(ws_settings *settings)
{
    settings->limits = ws_split_limits(settings);
    settings->bias = WS_SPLIT_RANGE;
}

static double packed_noise(const ws_program *program, int spare_bits)
{
    return program->roundings * (ldexp(0x1p-53, spare_bits) + F64_ROUNDING);
}

/* Gives a packed number just the fraction that the accuracy needs in the worst case, and the rest
 * to its exponent. Sets `limits`, `spare_bits` and `bias`. False if too little range is left for
 * rows of ordinary weights. */
static bool fit_packed(const ws_program *program, ws_settings *settings)
{
    int spare_bits = MOST_SPARE_BITS;
    double most_noise = settings->is_f32 ? MOST_NOISE_F32 : MOST_NOISE_F64;
    while (spare_bits > 0 && packed_noise(program, spare_bits) > most_noise)
        spare_bits--;

    /* Only seeds can be negative. Smoothed values are at most 1, so they need no room above it. */
    int range = 1 << (F64_EXPONENT_BITS + spare_bits + (program->root_count > 1 ? 0 : 1));
    int above = PLAIN_MARGIN + (settings->smooth ? 0 : range / 4);

    settings->spare_bits = (ws_u32)spare_bits;
    settings->bias = range - above;
    settings->limits = (ws_limits){ZERO_MARGIN - settings->bias, above - PLAIN_MARGIN,
                                   packed_noise(program, spare_bits)};
    return spare_bits > 0 &&
           -settings->limits.lowest >= range_needed(program, settings, BITS_PER_VARIABLE);
}

ws_format ws_choose_format(const ws_program *program, ws_settings *settings, ws_format wanted)
{
    bool plain_suits = fit_plain(program, settings);
    if (wanted ? wanted == WS_FORMAT_PLAIN : plain_suits)
        return WS_FORMAT_PLAIN;
    if (fit_packed(program, settings) && wanted != WS_FORMAT_SPLIT)
        return WS_FORMAT_PACKED;

    ws_fit_split(settings);
    return WS_FORMAT_SPLIT;
}

bool ws_fit_compact(const ws_program *program, ws_settings *settings)
{
    /* Weights of up to 1 keep a circuit as written within 2^variables. */
    uint32_t highest = settings->smooth ? 0 : WS_MIN(program->variables, COMPACT_RANGE / 2);
    settings->bias = COMPACT_RANGE - COMPACT_HEADROOM - (int)highest;

    /* What a variable's two shares leave over is off only by the roundings on one way down from the
     * root and one way back: the others change the shares and Z alike. */
    double rounding = COMPACT_ROUNDING + F64_ROUNDING;
    double noise = (program->forward_levels + program->level_count + 2) * rounding;
    settings->limits = (ws_limits){PLAIN_MARGIN - settings->bias, highest + 1, noise};

    return settings->is_f32 && program->root_count == 1 &&
           program->root_roundings * rounding <= MOST_ROOT_ERROR_F32 &&
           program->roundings * rounding + 2 * noise <= MOST_MARGINAL_ERROR_F32 &&
           -settings->limits.lowest >= range_needed(program, settings, COMPACT_BITS_PER_VARIABLE);
}
