/* The full number format, which holds the weight of any log that a double can, and infinity. */
#ifndef WS_CIRCUIT_NUMERIC_FULL_H
#define WS_CIRCUIT_NUMERIC_FULL_H

#include "wide.h"

/* fine * e^(coarse * WS_COARSE_UNIT) * infinity^order.
 *
 * A huge log goes in `coarse`, where it cannot round away the ordinary ones beside it. It keeps
 * only 33 bits there, so that sums of like masks are exact and cancel. Infinity is one symbol that
 * grows without bound, so quotients of infinite values are their limits. */
typedef struct ws_full {
    ws_wide fine;
    double coarse;
    double order;
} ws_full;

#define WS_COARSE_UNIT 0x1p64 /* So that no sum of logs overflows. */
#define WS_LARGEST_FINE_LOG 0x1p31
#define WS_LARGEST_EXP_POWER 0x1p50

WS_INLINE ws_full ws_full_of_wide(ws_wide value)
{
    ws_full result = {value, 0, 0};
    return result;
}

WS_INLINE bool ws_full_is_zero(ws_full value)
{
    return value.fine.fraction == 0;
}

/* For any value but NaN and minus infinity. */
WS_INLINE ws_full ws_full_of(double value)
{
    ws_full result = ws_full_of_wide(ws_wide_of(value == WS_INFINITY ? 1 : value));
    result.order = value == WS_INFINITY;
    return result;
}

/* For any power but NaN. */
WS_INLINE ws_full ws_full_exp(double power)
{
    if (fabs(power) == WS_INFINITY)
        return ws_full_of(power > 0 ? power : 0);
    if (fabs(power) <= WS_LARGEST_FINE_LOG)
        return ws_full_of_wide(ws_wide_exp(power));

    /* The other bits go in `fine` if they fit. Past 1e19 they are dropped, at 2e-10 of the log. */
    const ws_u64 low_bits = (1 << 20) - 1;
    double high = ws_from_bits(ws_bits_of(power) & ~low_bits);
    double low = fabs(power) < 0x1p63 ? power - high : 0;
    ws_full result = ws_full_of_wide(ws_wide_exp(low));
    result.coarse = high / WS_COARSE_UNIT;
    return result;
}

WS_INLINE ws_full ws_full_multiply(ws_full a, ws_full b)
{
    ws_full result = {ws_wide_multiply(a.fine, b.fine), a.coarse + b.coarse, a.order + b.order};
    return result;
}

/* Dividing by zero gives zero. */
WS_INLINE ws_full ws_full_divide(ws_full a, ws_full b)
{
    ws_full result = {ws_wide_divide(a.fine, b.fine), a.coarse - b.coarse, a.order - b.order};
    return result;
}

/* Saturates, far outside the range of a double. */
WS_OUTLINE ws_wide ws_full_to_wide(ws_full value)
{
    if (value.order == 0 && value.coarse == 0)
        return value.fine;

    double power = value.order == 0 ? value.coarse * WS_COARSE_UNIT : value.order * WS_INFINITY;
    power = ws_at_most(ws_at_least(power, -WS_LARGEST_EXP_POWER), WS_LARGEST_EXP_POWER);
    return ws_wide_multiply(value.fine, ws_wide_exp(power));
}

WS_INLINE double ws_full_to_double(ws_full value)
{
    return ws_wide_to_double(ws_full_to_wide(value));
}

WS_INLINE ws_full ws_full_add(ws_full a, ws_full b)
{
    if (ws_full_is_zero(a) || ws_full_is_zero(b))
        return ws_full_is_zero(a) ? b : a;

    if (a.coarse != b.coarse || a.order != b.order) {
        /* Restate the smaller in the terms of the larger. */
        double lead = (a.coarse - b.coarse) * WS_COARSE_UNIT * WS_LOG2_E +
                      (a.fine.exponent - b.fine.exponent);
        bool a_leads = a.order == b.order ? lead >= 0 : a.order > b.order;
        ws_full smaller = a_leads ? b : a;
        a = a_leads ? a : b;
        smaller.coarse -= a.coarse;
        smaller.order -= a.order;
        b.fine = ws_full_to_wide(smaller);
    }
    a.fine = ws_wide_add(a.fine, b.fine);
    return a;
}

/* For values that are not negative. */
WS_INLINE bool ws_full_exceeds(ws_full a, ws_full b)
{
    if (ws_full_is_zero(a) || ws_full_is_zero(b))
        return !ws_full_is_zero(a);
    return ws_full_to_double(ws_full_divide(a, b)) > 1;
}

/* For a positive value. */
WS_INLINE double ws_full_log(ws_full value)
{
    if (value.order > 0)
        return WS_INFINITY;
    return value.coarse * WS_COARSE_UNIT + ws_wide_log(value.fine);
}

#endif
