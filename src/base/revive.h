/* For lists that do not own their members, which stay there a moment after their last release. */
#ifndef WS_BASE_REVIVE_H
#define WS_BASE_REVIVE_H

#include <stdbool.h>

#include "base/object.h"

/* Call it with the lock that the object's destructor takes to leave the list. */
static inline bool ws_object_retain_if_alive(ws_object *object)
{
    size_t count = atomic_load(&object->references);
    while (count && !atomic_compare_exchange_weak(&object->references, &count, count + 1))
        continue;
    return count != 0;
}

#endif
