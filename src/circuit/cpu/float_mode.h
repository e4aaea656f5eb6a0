/* The floating-point mode of a thread that may be the caller's, with its own rounding and traps. */
#ifndef WS_CIRCUIT_CPU_FLOAT_MODE_H
#define WS_CIRCUIT_CPU_FLOAT_MODE_H

#include "circuit/numeric/portable.h"

#ifdef __SSE2__

#include <xmmintrin.h>

typedef unsigned ws_float_mode;

/* Rounds to nearest, keeps subnormal numbers and traps nothing. Gives the mode to restore. */
WS_INLINE ws_float_mode ws_enter_default_floats(void)
{
    ws_float_mode before = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | (before & _MM_EXCEPT_MASK));
    return before;
}

WS_INLINE void ws_restore_floats(ws_float_mode mode)
{
    _mm_setcsr(mode);
}

/* Results that would be subnormal take a hundred times as long on x86. The formats' limits allow
 * for losing them. */
WS_INLINE void ws_flush_subnormals(bool flush)
{
    _MM_SET_FLUSH_ZERO_MODE(flush ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
}

#else

#include <fenv.h>

typedef fenv_t ws_float_mode;

WS_INLINE ws_float_mode ws_enter_default_floats(void)
{
    ws_float_mode before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

WS_INLINE void ws_restore_floats(ws_float_mode mode)
{
    fesetenv(&mode);
}

WS_INLINE void ws_flush_subnormals(bool flush)
{
    (void)flush;
}

#endif

#endif
