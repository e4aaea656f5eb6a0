/* Whether a fast format got a row's roots right, and what the gradient needs to know of them.
 *
 * Fast formats do not watch for underflow. Each loss is smaller than their least number, and what
 * multiplies it on its way to a root is bounded by the summary. So a root far above that product is
 * right, however many masked weights were lost on the way; any other goes to the full format. */
#ifndef WS_CIRCUIT_NUMERIC_ROOTS_H
#define WS_CIRCUIT_NUMERIC_ROOTS_H

#include "weights.h"

WS_INLINE int ws_judge_root(const ws_job *job, ws_limits limits, ws_summary summary, ws_u32 slot,
                            ws_wide value)
{
    double bound = job->settings.smooth ? 0 : summary.scale.exponent + 1;
    if (!(summary.depth >= 0) || bound > limits.highest)
        return WS_RESULT_OUT_OF_RANGE;

    double lowest = limits.lowest + bound;
    if (value.exponent >= lowest)
        return WS_RESULT_OK;
    return slot == WS_SLOT_ZERO || -summary.depth - 1 >= lowest ? WS_RESULT_ZERO
                                                                : WS_RESULT_OUT_OF_RANGE;
}

WS_INLINE void ws_write_root(const ws_job *job, ws_u64 row, ws_u32 column, int result,
                             ws_summary summary, ws_wide value)
{
    if (result == WS_RESULT_OUT_OF_RANGE)
        return;
    if (job->settings.smooth)
        value = ws_wide_multiply(value, summary.scale);
    ws_job_write_result(job, row, column, result, result == WS_RESULT_OK ? ws_wide_log(value) : 0);
}

/* Sums over the roots of a row that have a Z above zero. */
typedef struct ws_verdict {
    double total;     /* Of their upstream gradients. NaN makes the row's gradients NaN. */
    double magnitude; /* Of the sizes of those. */
    ws_wide unit;     /* What an adjoint of 1 stands for. */
} ws_verdict;

/* The `magnitude` of a row that the full format must evaluate. */
#define WS_OUT_OF_RANGE (-WS_INFINITY)

WS_INLINE bool ws_verdict_holds(ws_verdict verdict)
{
    return verdict.magnitude >= 0;
}

/* Sums over roots cannot overflow if no upstream gradient is larger than this. The full format
 * divides those of any other row by the unit, which brings every double below it. */
#define WS_LARGEST_UPSTREAM 0x1p960
#define WS_HUGE_UPSTREAM_UNIT 0x1p64

WS_INLINE double ws_upstream_of(const ws_job *job, ws_u64 row, ws_u32 column)
{
    return ws_job_read(job, WS_TABLE_UPSTREAM, row, column, 1);
}

/* One root's part, in which `unit` is the adjoint that the root should get. */
WS_INLINE ws_verdict ws_verdict_of_upstream(const ws_job *job, double upstream, int result,
                                            ws_wide value)
{
    ws_verdict verdict = {0, 0, {0, WS_ZERO_EXPONENT}};
    bool is_lone = job->settings.columns == 1;
    if (result == WS_RESULT_OUT_OF_RANGE) {
        verdict.magnitude = WS_OUT_OF_RANGE;
    } else if (result == WS_RESULT_UNDEFINED ||
               (result == WS_RESULT_OK && !(fabs(upstream) < WS_INFINITY))) {
        verdict.total = WS_NAN;
    } else if (result == WS_RESULT_OK) {
        verdict.total = upstream;
        verdict.magnitude =
            is_lone || fabs(upstream) <= WS_LARGEST_UPSTREAM ? fabs(upstream) : WS_OUT_OF_RANGE;
        /* A lone root's gradient is worked out for an upstream of 1, and scaled last. */
        verdict.unit = ws_wide_divide(ws_wide_of(is_lone ? 1 : upstream), value);
    }
    return verdict;
}

WS_INLINE ws_verdict ws_verdict_of_root(const ws_job *job, ws_u64 row, ws_u32 column, int result,
                                        ws_wide value)
{
    return ws_verdict_of_upstream(job, ws_upstream_of(job, row, column), result, value);
}

/* The unit becomes the largest of the roots', so that no seed is much above 1. */
WS_INLINE ws_verdict ws_verdict_join(ws_verdict a, ws_verdict b)
{
    a.total += b.total;
    a.magnitude += b.magnitude;
    a.unit.fraction = 1;
    a.unit.exponent = ws_at_least(a.unit.exponent, b.unit.exponent);
    return a;
}

#endif
