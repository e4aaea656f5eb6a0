/* What the loader knows of each kernel language. */
#ifndef WS_KERNEL_LANGUAGE_H
#define WS_KERNEL_LANGUAGE_H

#include <warmstart/kernel.h>

typedef struct ws_language_facts {
    const char *name;
    const char *ending;
    const char *runners; /* The back ends that run it. */
    bool is_text;
    bool is_compiled; /* A device loads it as it is, with no compiler and no disk. */
    bool has_includes;
} ws_language_facts;

/* NULL for WS_LANGUAGE_AUTO and for what is not a language. */
const ws_language_facts *ws_language_facts_of(ws_language language);

#endif
