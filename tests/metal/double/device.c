/* Devices, buffers and shared events. */
#include "metal/double/inside.h"

enum { BUFFER_ALIGNMENT = 256, STORAGE_SHIFT = 4, HAZARD_SHIFT = 8, HAZARDS_TRACKED = 2 };

/* A device with its number, a buffer with its options, or an event with its value. */
typedef struct valued {
    object base;
    _Atomic uint64_t value;
} valued;

/* Each call makes new objects, so that a reference too many or too few shows. */
DOUBLE_API object *MTLCopyAllDevices(void);
object *MTLCopyAllDevices(void)
{
    object *devices = create(&array_kind, NULL);
    for (long index = 0; index < setting("METAL_DOUBLE_GPUS", 2); index++)
        ((valued *)adopt(devices, create(&device_kind, NULL)))->value = (uint64_t)index;
    return devices;
}

static object *new_buffer(SELF(object), size_t length, size_t options)
{
    require(length && length <= MAX_BUFFER_BYTES, "a buffer cannot have %zu bytes", length);
    if (fails(selector, NULL))
        return NULL;

    valued *buffer = create(&buffer_kind, self);
    require(posix_memalign(&buffer->base.bytes, BUFFER_ALIGNMENT, length) == 0, "out of memory");
    buffer->base.size = length;
    buffer->value = options;
    return &buffer->base;
}

GETTER(value_of, valued, uint64_t, self->value)
GETTER(name_of, object, object *, autorelease(new_string("Metal's test double")))
GETTER(max_block, object, mtl_size,
       ((mtl_size){MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_THREADS}))
GETTER(max_shared, object, size_t, MAX_SHARED_BYTES)
GETTER(max_buffer, object, size_t, MAX_BUFFER_BYTES)
GETTER(working_set, object, uint64_t, 4 * (uint64_t)MAX_BUFFER_BYTES)
GETTER(new_queue, object, object *, fails(selector, NULL) ? NULL : create(&queue_kind, self))
GETTER(new_event, object, object *, fails(selector, NULL) ? NULL : create(&event_kind, self))

const kind device_kind = {
    "MTLDevice", .size = sizeof(valued),
    .methods = METHODS(
        METHOD("name", "@@:", name_of), METHOD("registryID", "Q@:", value_of),
        METHOD("maxThreadsPerThreadgroup", "{?=QQQ}@:", max_block),
        METHOD("maxThreadgroupMemoryLength", "Q@:", max_shared),
        METHOD("maxBufferLength", "Q@:", max_buffer),
        METHOD("recommendedMaxWorkingSetSize", "Q@:", working_set),
        METHOD("newBufferWithLength:options:", "@@:QQ", new_buffer),
        METHOD("newCommandQueue", "@@:", new_queue), METHOD("newSharedEvent", "@@:", new_event),
        METHOD("newLibraryWithSource:options:error:", "@@:@@^@", new_library_from_source),
        METHOD("newLibraryWithData:error:", "@@:@^@", new_library_from_data),
        METHOD("newComputePipelineStateWithDescriptor:options:reflection:error:", "@@:@Q^@^@",
               new_pipeline),
        METHOD("newBinaryArchiveWithDescriptor:error:", "@@:@^@", new_archive))};

GETTER(device_of, object, object *, self->device)
GETTER(storage_of, valued, size_t, self->value >> STORAGE_SHIFT & 0xf)
GETTER(hazards_of, valued, size_t,
       self->value >> HAZARD_SHIFT ? self->value >> HAZARD_SHIFT : HAZARDS_TRACKED)

const kind resource_kind = {"MTLResource",
                            .methods = METHODS(METHOD("device", "@@:", device_of),
                                               METHOD("storageMode", "Q@:", storage_of),
                                               METHOD("hazardTrackingMode", "Q@:", hazards_of))};

static void *contents_of(SELF(valued))
{
    require(storage_of(self, selector) == 0, "only a shared buffer has contents");
    return self->base.bytes;
}

GETTER(length_of, object, size_t, self->size)

const kind buffer_kind = {"MTLBuffer", &resource_kind, sizeof(valued),
                          .methods = METHODS(METHOD("contents", "^v@:", contents_of),
                                             METHOD("length", "Q@:", length_of))};

/* A GPU's signal never lowers the value. */
void signal_event(object *event, uint64_t value)
{
    valued *self = (valued *)event;
    uint64_t seen = self->value;
    while (seen < value && !atomic_compare_exchange_weak(&self->value, &seen, value))
        continue;
    add_one(&counts.signals);
}

static void set_value(SELF(valued), uint64_t value)
{
    require(atomic_exchange(&self->value, value) <= value, "a shared event's value went down");
}

const kind event_kind = {"MTLSharedEvent", .size = sizeof(valued),
                         .methods = METHODS(METHOD("signaledValue", "Q@:", value_of),
                                            METHOD("setSignaledValue:", "v@:Q", set_value))};
