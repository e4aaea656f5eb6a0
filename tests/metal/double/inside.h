/* What the double's files share. It includes nothing of the back end's: its types, encodings and
 * numbers are a second reading of Apple's reference. */
#ifndef WS_TESTS_METAL_DOUBLE_INSIDE_H
#define WS_TESTS_METAL_DOUBLE_INSIDE_H

#include <objc/runtime.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metal/double/abi.h"
#include "metal/double/double.h"

enum {
    MAX_BLOCK_THREADS = 1024,
    MAX_SHARED_BYTES = 32768,
    MAX_BUFFER_BYTES = 1 << 30,
    BINDING_BUFFER = 0,
    BINDING_SHARED = 1
};

typedef struct mtl_size {
    size_t width, height, depth;
} mtl_size;

/* The start of every instance. One that is released for the last time stays as a husk. */
typedef struct object {
    Class isa;
    const struct kind *kind;
    atomic_long references;
    struct object *older;
    struct object *device; /* That made it, or NULL. */
    struct object **held;  /* Released with it. */
    size_t held_count;
    void *bytes; /* Freed with it. */
    size_t size;
} object;

typedef struct method {
    const char *selector; /* After a "+" for the class. */
    const char *encoding;
    void (*function)(void);
} method;

typedef struct kind {
    const char *name;
    const struct kind *parent; /* NULL for NSObject's children. */
    size_t size;               /* 0 for a plain object. */
    const method *methods;
    void (*finish)(object *self);
} kind;

#define METHOD(selector, encoding, function)                                                       \
    {                                                                                              \
        selector, encoding, (void (*)(void))(function)                                             \
    }
#define METHODS(...) ((const method[]){__VA_ARGS__, {0}})

/* A method's first two parameters. */
#define SELF(type) type *self __attribute__((unused)), SEL selector __attribute__((unused))
#define GETTER(name, type, result, value)                                                          \
    static result name(SELF(type))                                                                 \
    {                                                                                              \
        return value;                                                                              \
    }

/* object.c */

#define require(condition, ...) ((condition) ? (void)0 : reject(__VA_ARGS__))
_Noreturn void reject(const char *format, ...) __attribute__((format(printf, 1, 2)));

void *create(const kind *of, object *device);
void *retain(void *instance);
void release(void *instance);
void *autorelease(void *instance);

/* These give their last argument, which the owner now holds. `adopt` takes the caller's reference.
 */
void *adopt(void *owner, void *instance);
void *keep(void *owner, void *instance);

/* Gives the instance, once it is known to be alive and of that kind. */
void *expect(void *instance, const kind *of);

/* control.c */

extern pthread_mutex_t double_lock; /* Guards these two, and what threads share in any object. */
extern pthread_cond_t double_changed;
extern double_counts counts;
extern bool is_held;

void add_one(size_t *count);
long setting(const char *name, long otherwise);

/* Whether this call is the one to fail. It then sets `error`, unless that is NULL. */
bool fails(SEL selector, object **error);

/* foundation.c. A string's `bytes` are its text, and an array's or a dictionary's items are `held`.
 */

extern const kind string_kind, array_kind, dictionary_kind, enumerator_kind, error_kind, url_kind,
    process_kind, data_kind;

object *new_string(const char *text);

/* Sets an autoreleased error, and gives nil. */
void *set_error(object **error, long code, const char *text);

/* device.c */

extern const kind device_kind, resource_kind, buffer_kind, event_kind;

void signal_event(object *event, uint64_t value);

/* compiler.c. Gives the functions, or NULL, and the log. Both last for ever. */

const msl_function *compile_source(const char *text, const char **log);

/* library.c */

typedef struct function {
    object base;
    const msl_function *code;
    msl_constants constants;
    bool is_specialised;
    uint64_t digest; /* Of all that makes its code. */
} function;

extern const kind options_kind, library_kind, function_kind, constant_kind, values_kind;

object *new_library_from_source(SELF(object), object *source, object *chosen, object **error);
object *new_library_from_data(SELF(object), object *data, object **error);

/* pipeline.c. A pipeline is a `function` too. */

extern const kind descriptor_kind, pipeline_kind, archive_descriptor_kind, archive_kind;

object *new_pipeline(SELF(object), object *given, size_t options, object **reflection,
                     object **error);
object *new_archive(SELF(object), object *given, object **error);

/* reflection.c */

extern const kind reflection_kind, binding_kind, buffer_binding_kind, struct_kind, member_kind;

object *new_reflection(const msl_function *code, bool has_types);

/* queue.c */

typedef struct slot {
    char *address;
    size_t size;
    size_t offset;
    bool is_inline;
} slot;

typedef struct step {
    struct step *next;
    void (*run)(const struct step *self);
    function *pipeline;
    slot slots[MSL_SLOTS]; /* For a blit, its target and its source. */
    size_t shared_bytes;
    mtl_size grid, block;
    object *event;
    uint64_t value;
} step;

typedef struct commands {
    object base;
    struct queue *queue;
    object *open_encoder;
    step *first, *last;
    size_t status;
    size_t turn;
    object *error;
    bool will_fail;
    double end_time;
} commands;

extern const kind queue_kind, commands_kind;

void expect_between_encoders(commands *self, SEL selector);
void add_step(commands *owner, const step *content);

/* encoder.c */

extern const kind encoder_kind, compute_kind, blit_kind;

object *open_compute(SELF(commands));
object *open_blit(SELF(commands));

/* dispatch.c */

void run_dispatch(const step *self);

#endif
