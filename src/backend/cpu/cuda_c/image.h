/* A compiled module: a shared object, the 64-bit version of shim/contract.h, and a digest of both.
 */
#ifndef WS_CUDA_C_IMAGE_H
#define WS_CUDA_C_IMAGE_H

#include "base/array.h"
#include "base/text.h"

typedef struct ws_image_variable {
    size_t name;    /* Where it starts in `names`. */
    size_t address; /* From where the module is loaded. */
    size_t size;
} ws_image_variable;

typedef struct ws_image_facts {
    size_t object_bytes; /* Of the shared object alone. */
    size_t static_shared_bytes;
    WS_ARRAY(ws_image_variable) variables;
    bool has_own_variables; /* Whether any of those comes from the kernel's source. */
    ws_text names;
} ws_image_facts;

/* Makes an image of a shared object. */
ws_status ws_image_seal(ws_text *object);

/* WS_BAD_INPUT unless this is a whole image, and WS_UNSUPPORTED for another version. The caller
 * frees `facts`, after a failure too. */
ws_status ws_image_read(const void *image, size_t size, ws_image_facts *facts);
void ws_image_facts_free(ws_image_facts *facts);

#endif
