/* Reference counting. Every handle's struct starts with a ws_object, so a lower layer can keep
 * alive an object whose type it does not know. */
#ifndef WS_BASE_OBJECT_H
#define WS_BASE_OBJECT_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct ws_object {
    atomic_size_t references;
    void (*destroy)(struct ws_object *object); /* Accepts a half-built object, and frees it. */
} ws_object;

static inline void ws_object_init(ws_object *object, void (*destroy)(ws_object *))
{
    atomic_init(&object->references, 1);
    object->destroy = destroy;
}

/* Both take a pointer to any struct that starts with a ws_object, or NULL. */
static inline void *ws_object_retain(void *handle)
{
    ws_object *object = handle;
    if (object)
        atomic_fetch_add_explicit(&object->references, 1, memory_order_relaxed);
    return handle;
}

static inline void ws_object_release(void *handle)
{
    ws_object *object = handle;
    if (object && atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) == 1)
        object->destroy(object);
}

#endif
