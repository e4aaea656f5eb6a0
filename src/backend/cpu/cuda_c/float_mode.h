/* A thread inherits its creator's rounding and flushing of subnormals, which a library built with
 * -ffast-math may have changed for the whole program. Kernels run with the defaults. */
#ifndef WS_CUDA_C_FLOAT_MODE_H
#define WS_CUDA_C_FLOAT_MODE_H

#if defined(__x86_64__)

/* The standard functions also save the x87 state, which takes as long as a small block. */
#include <xmmintrin.h>

typedef unsigned ws_float_mode;

static inline void ws_float_mode_restore(ws_float_mode mode)
{
    if ((_mm_getcsr() ^ mode) & ~(unsigned)_MM_EXCEPT_MASK)
        _mm_setcsr(mode);
}

static inline ws_float_mode ws_float_mode_reset(void)
{
    ws_float_mode before = _mm_getcsr();
    ws_float_mode_restore(_MM_MASK_MASK);
    return before;
}

#else

#include <fenv.h>

typedef fenv_t ws_float_mode;

static inline void ws_float_mode_restore(ws_float_mode mode)
{
    fesetenv(&mode);
}

static inline ws_float_mode ws_float_mode_reset(void)
{
    ws_float_mode before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

#endif

#endif
