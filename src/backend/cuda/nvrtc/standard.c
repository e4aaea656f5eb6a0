/* Stand-ins for the C library's headers. One is offered only after a compile has missed it, so that
 * it never hides a header of the program's own. */
#include <stdio.h>
#include <string.h>

#include "backend/cuda/nvrtc/toolkit.h"
#include "base/memory.h"

#define ASKING_FOR(part) "#define __WS_WANT_" part "\n#include <" WS_NVRTC_STANDARD_NAME ">\n"

/* What a kernel can use of the empty ones is built into NVRTC. */
static const ws_header headers[] = {
    {"assert.h", ""},
    {"cassert", ""},
    {"float.h", ASKING_FOR("FLOAT")},
    {"cfloat", ASKING_FOR("FLOAT")},
    {"limits.h", ASKING_FOR("LIMITS")},
    {"climits", ASKING_FOR("LIMITS")},
    {"math.h", ASKING_FOR("MATH")},
    {"cmath", ASKING_FOR("MATH")},
    {"stddef.h", ASKING_FOR("STDDEF")},
    {"cstddef", ASKING_FOR("STDDEF")},
    {"stdint.h", ASKING_FOR("STDINT")},
    {"cstdint", ASKING_FOR("STDINT")},
    {"stdio.h", ""},
    {"cstdio", ""},
    {"stdlib.h", ""},
    {"cstdlib", ""},
    {"string.h", ""},
    {"cstring", ""},
};

const ws_header *ws_nvrtc_missing_header(const char *log)
{
    for (size_t at = 0; at < WS_COUNT_OF(headers); at++) {
        char complaint[64];
        snprintf(complaint, sizeof complaint, "open source file \"%s\"", headers[at].name);
        if (strstr(log, complaint))
            return &headers[at];
    }
    return NULL;
}
