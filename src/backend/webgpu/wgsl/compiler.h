/* The steps of warmstart-wgsl, the program that prepares one WGSL entry for the library. */
#ifndef WS_BACKEND_WEBGPU_WGSL_COMPILER_H
#define WS_BACKEND_WEBGPU_WGSL_COMPILER_H

#include "backend/webgpu/pipeline.h"
#include "backend/webgpu/wgsl/module.h"

/* Starts the names that are added to a module. WGSL keeps those with two underscores for itself. */
#define WGSL_OWN "warmstart_own_"

enum { WGSL_TYPE_NAME_BYTES = 32 };

typedef enum wgsl_type_kind {
    WGSL_NUMBERS, /* A scalar, a vector or a matrix. */
    WGSL_ATOMIC,
    WGSL_ARRAY,
    WGSL_STRUCT
} wgsl_type_kind;

typedef struct wgsl_member {
    const wgsl_token *name;
    const wgsl_type *type;
    uint64_t offset;
} wgsl_member;

struct wgsl_type {
    wgsl_type_kind kind;
    const wgsl_token *spelling; /* Its first token, past any alias. */
    uint64_t size;              /* With one element of an array that has no length. */
    uint64_t alignment;

    const char *scalar; /* For numbers, such as "f32". */
    uint32_t scalar_size;
    uint32_t rows;

    uint64_t count;  /* An array's elements, or the columns of numbers. */
    uint64_t stride; /* From one of those to the next. */
    const wgsl_type *element;
    WS_ARRAY(wgsl_member) members;
};

typedef struct wgsl_compiler {
    ws_wgpu_gpu gpu;
    const char *name; /* The source's. */
    const char *entry;
    ws_text text;
    wgsl_module module;          /* Of `text`. */
    ws_text draft;               /* Where a step writes the next text. */
    WS_ARRAY(wgsl_type *) types; /* They last as long as the program. */
    ws_map values;               /* Expressions that the device has evaluated, by their hash. */
    ws_wgsl_image image;
    WS_ARRAY(ws_scalar_field) fields;
} wgsl_compiler;

/* steps.c */

/* Takes the source from the draft, and leaves the finished text there. `defines` ends with NULL. */
ws_status wgsl_run_steps(wgsl_compiler *compiler, char *const *defines);

/* Makes the draft the text, and reads it. The old tokens and types are then invalid. */
ws_status wgsl_adopt_draft(wgsl_compiler *compiler);

/* naga.c */

/* Has naga parse and validate a text. WS_COMPILE_ERROR with its message. */
ws_status wgsl_validate(wgsl_compiler *compiler, const char *name, const char *text);

/* The type, such as "vec2<i32>", that the scalar or vector from `first` up to before `end` has at
 * `place`, which is where it or another expression starts. */
ws_status wgsl_infer(wgsl_compiler *compiler, const wgsl_token *place, const wgsl_token *first,
                     const wgsl_token *end, char type[WGSL_TYPE_NAME_BYTES]);

/* The value of the integer expression from `first` up to before `end`, which is constant once the
 * overrides are set. */
ws_status wgsl_evaluate(wgsl_compiler *compiler, const wgsl_token *first, const wgsl_token *end,
                        uint32_t *value);

/* Likewise for an attribute's argument; `value` is left alone if there is no such attribute. */
ws_status wgsl_evaluate_attribute(wgsl_compiler *compiler, const wgsl_token *attributes,
                                  const char *name, uint32_t *value);

/* types.c */

/* The layout of the type that starts here. */
ws_status wgsl_type_at(wgsl_compiler *compiler, const wgsl_token *token, const wgsl_type **type);

/* The token after the type that starts here. */
static inline const wgsl_token *wgsl_type_end(const wgsl_token *token)
{
    return wgsl_is(token + 1, "<") ? wgsl_next(token + 1) : token + 1;
}

/* overrides.c */

/* Writes the module's text with each define as the value of its override. The list ends with NULL.
 */
ws_status wgsl_set_overrides(wgsl_compiler *compiler, char *const *defines, ws_text *text);

/* Refuses an override that the entry uses and that has no value. */
ws_status wgsl_check_overrides(const wgsl_module *module);

/* signature.c */

/* Fills the image's bindings and scalars, and the fields. */
ws_status wgsl_read_signature(wgsl_compiler *compiler);

/* limits.c */

/* Fills the image's block and shared bytes, and checks them and each thread's own memory. */
ws_status wgsl_check_limits(wgsl_compiler *compiler);

/* doubles.c */

/* Refuses the functions that drivers compute wrongly for f64. */
ws_status wgsl_check_doubles(wgsl_compiler *compiler);

/* remainders.c */

/* Changes the text so that `%` is right for negative integers. */
ws_status wgsl_fix_remainders(wgsl_compiler *compiler);

/* zeroing.c */

/* Writes the module's text with an entry that first zeroes its workgroup variables. */
ws_status wgsl_zero_workgroup(wgsl_compiler *compiler, ws_text *text);

#endif
