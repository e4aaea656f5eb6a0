/* What the loader knows of each kernel language. */
#ifndef WS_KERNEL_LANGUAGE_H
#define WS_KERNEL_LANGUAGE_H

#include "backend/compiler.h"

typedef struct ws_language_facts {
    const char *name;
    const char *ending;
    bool is_text;
    bool is_compiled; /* A device loads it as it is. */
} ws_language_facts;

/* NULL for WS_LANGUAGE_AUTO and for what is not a language. */
const ws_language_facts *ws_language_facts_of(ws_language language);

static inline ws_language ws_language_of_compiler(const ws_compiler *compiler)
{
    return compiler->language ? compiler->language : WS_LANGUAGE_CUDA;
}

#endif
