/* Metal compiles one string, and has no include path. This makes that string. */
#ifndef WS_BACKEND_METAL_SOURCE_H
#define WS_BACKEND_METAL_SOURCE_H

#include <warmstart/kernel.h>

#include "base/text.h"

/* The caller frees both texts, after a failure too. */
typedef struct ws_metal_unit {
    /* The macros among the defines, and then the source with its headers in place. */
    ws_text text;
    /* The names that it declares as function constants, each followed by a NUL. */
    ws_text constants;
} ws_metal_unit;

ws_status ws_metal_assemble(const ws_kernel_source *source, ws_metal_unit *unit);

/* Whether a define names one of the unit's function constants, and so is no macro. */
bool ws_metal_declares(const ws_metal_unit *unit, const char *define);

#endif
