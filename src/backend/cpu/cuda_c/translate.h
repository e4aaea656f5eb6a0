/* From preprocessed CUDA C to C++: the few constructs that no macro can express. */
#ifndef WS_CUDA_C_TRANSLATE_H
#define WS_CUDA_C_TRANSLATE_H

#include "base/text.h"

/* Starts as all zero. */
typedef struct ws_translation {
    ws_text code;     /* On the same lines as the source. */
    ws_text included; /* The path of each file that was entered, once, each followed by a NUL. */
    ws_text parts;    /* An #include line for each optional part of the shim that the code needs. */
    bool declares_entry;
    bool reaches_entry; /* The source does not break off inside a declaration. */
    bool is_clang;      /* Otherwise the compiler is taken for GCC. */
    bool uses_volatile;
    bool uses_active_mask;
} ws_translation;

/* The caller frees `translation`, after a failure too. */
ws_status ws_translate(const char *preprocessed, const char *entry, ws_translation *translation);
void ws_translation_free(ws_translation *translation);

#endif
