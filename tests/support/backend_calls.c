#include "support/backend_calls.h"

#include "backend/backend.h"
#include "support/compiled.h"
#include "support/faults.h"
#include "support/lost_work.h"
#include "support/support.h"

bool backend_exposes_compiler;

static const ws_backend_table *real;
static ws_backend_table table;
static ws_compiler compiler;
static ws_backend_object kept_device;
static atomic_long live;

long backend_objects_live(void)
{
    return atomic_load(&live);
}

static ws_status strike(const char *call)
{
    ws_status planned = (ws_status)faults_plan().error;
    return faults_strike(FAULT_BACKEND, call) ? ws_fail(planned, BACKEND_FAULT_MESSAGE) : WS_OK;
}

static ws_status count(ws_status status, long change)
{
    atomic_fetch_add(&live, status == WS_OK ? change : 0);
    return status;
}

/* A call that fails does nothing. One that succeeds adds `change` to the objects that exist. */
#define FALLIBLE(group, name, change, parameters, ...)                                             \
    static ws_status group##_##name parameters                                                     \
    {                                                                                              \
        WS_TRY(strike(#group "." #name));                                                          \
        return count(real->group.name(__VA_ARGS__), change);                                       \
    }

/* The core takes a failure here for the end of the work, so the work must have ended. */
#define ENDING(group, name, object, parameters, ...)                                               \
    static ws_status group##_##name parameters                                                     \
    {                                                                                              \
        WS_TRY(real->group.name(__VA_ARGS__));                                                     \
        if (has_lost_work(object))                                                                 \
            return ws_fail(WS_DEVICE_ERROR, BACKEND_FAULT_MESSAGE);                                \
        return strike(#group "." #name) == WS_OK ? WS_OK : WS_DEVICE_ERROR;                        \
    }

#define DESTROYING(group, name, type)                                                              \
    static void group##_##name(void *device, type object)                                          \
    {                                                                                              \
        forget_lost_work(object);                                                                  \
        real->group.name(device, object);                                                          \
        count(WS_OK, -1);                                                                          \
    }

/* clang-format off */
FALLIBLE(devices, describe, 0, (uint32_t index, ws_device_info *info), index, info)
ENDING(devices, synchronize, NULL, (void *device), device)

FALLIBLE(memory, allocate, 1, (void *device, ws_memory kind, size_t size, ws_allocation *made),
         device, kind, size, made)
FALLIBLE(memory, wrap, 1, (void *device, void *native, size_t size, ws_allocation *made),
         device, native, size, made)
FALLIBLE(memory, allocate_in_order, 1,
         (void *device, void *stream, size_t size, ws_allocation *made), device, stream, size, made)
FALLIBLE(memory, free_in_order, -1, (void *device, void *stream, const ws_allocation *allocation),
         device, stream, allocation)
FALLIBLE(memory, copy_now, 0, (void *device, const ws_command *copy), device, copy)
DESTROYING(memory, free, const ws_allocation *)

FALLIBLE(modules, build_pipeline, 1, (void *device, ws_pipeline_build *build, void **made),
         device, build, made)
FALLIBLE(modules, check_launch, 0, (void *device, const ws_launch_command *launch), device, launch)
FALLIBLE(modules, load_module, 1, (void *device, const void *image, size_t size, void **made),
         device, image, size, made)
FALLIBLE(modules, find_global, 0,
         (void *device, void *module, const char *name, void **address, size_t *size),
         device, module, name, address, size)
FALLIBLE(modules, find_function, 1, (void *device, void *module, const char *symbol, void **made),
         device, module, symbol, made)
FALLIBLE(modules, wrap_function, 1, (void *device, void *native, void **made), device, native, made)
FALLIBLE(modules, make_function, 1, (void *device, const ws_function_source *source, void **made),
         device, source, made)
FALLIBLE(modules, resident_blocks, 0,
         (void *device, const void *function, uint32_t threads, size_t shared, uint32_t *blocks),
         device, function, threads, shared, blocks)
DESTROYING(modules, unload_module, void *)
DESTROYING(modules, destroy_function, void *)

FALLIBLE(streams, create, 1,
         (void *device, const ws_stream_options *options, ws_backend_stream *made),
         device, options, made)
FALLIBLE(streams, wrap, 1, (void *device, void *native, ws_backend_stream *made),
         device, native, made)
ENDING(streams, query, stream, (void *device, void *stream), device, stream)
ENDING(streams, synchronize, stream, (void *device, void *stream), device, stream)
DESTROYING(streams, destroy, void *)

FALLIBLE(events, create, 1, (void *device, bool timing, ws_backend_object *made),
         device, timing, made)
FALLIBLE(events, elapsed, 0, (void *device, void *start, void *end, double *seconds),
         device, start, end, seconds)
ENDING(events, query, event, (void *device, void *event), device, event)
ENDING(events, synchronize, event, (void *device, void *event), device, event)
DESTROYING(events, destroy, void *)

FALLIBLE(graphs, instantiate, 1, (void *device, const ws_dag *dag, ws_backend_object *made),
         device, dag, made)
FALLIBLE(graphs, update, 0,
         (void *device, void *executable, const ws_dag *now, const ws_dag *next, uint32_t *node),
         device, executable, now, next, node)
DESTROYING(graphs, destroy, void *)

FALLIBLE(captures, begin, 0, (void *device, void *stream, ws_capture_mode mode),
         device, stream, mode)
FALLIBLE(captures, identify, 0, (void *device, void *stream, uint64_t *id), device, stream, id)
FALLIBLE(captures, last_node, 0, (void *device, void *stream, uint64_t *node), device, stream, node)
ENDING(captures, end, NULL, (void *device, void *stream, const ws_captured *captured, ws_dag *dag),
       device, stream, captured, dag)
/* clang-format on */

static ws_status streams_submit(void *device, void *stream, const ws_command *command)
{
    WS_TRY(strike("streams.submit"));
    bool is_captured = real->captures.is_capturing && real->captures.is_capturing(device, stream);
    return !is_captured && lose_work(stream, command)
               ? WS_OK
               : real->streams.submit(device, stream, command);
}

static ws_status devices_open(uint32_t index, ws_backend_object *device)
{
    WS_TRY(strike("devices.open"));
    if (real->id == WS_BACKEND_CPU)
        return count(real->devices.open(index, device), 1);

    if (!kept_device.self)
        WS_TRY(real->devices.open(index, &kept_device));
    *device = kept_device;
    return count(WS_OK, 1);
}

static void devices_close(void *device)
{
    if (device != kept_device.self)
        real->devices.close(device);
    else if (real->devices.trim)
        real->devices.trim(device);
    count(WS_OK, -1);
}

static ws_status identify(ws_key *identity)
{
    WS_TRY(strike("compiler.identify"));
    return real->compiler->identify(identity);
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    WS_TRY(strike("compiler.compile"));
    if (backend_exposes_compiler && faults_plan().kind)
        return real->compiler->compile(request, result);
    return compile_once(real->compiler, request, result);
}

#define REPLACE(group, name) table.group.name = real->group.name ? group##_##name : NULL

static void replace_device_functions(void)
{
    REPLACE(devices, describe);
    REPLACE(devices, open);
    REPLACE(devices, close);
    REPLACE(devices, synchronize);
    REPLACE(memory, allocate);
    REPLACE(memory, wrap);
    REPLACE(memory, allocate_in_order);
    REPLACE(memory, free_in_order);
    REPLACE(memory, copy_now);
    REPLACE(memory, free);
    REPLACE(modules, build_pipeline);
    REPLACE(modules, check_launch);
    REPLACE(modules, load_module);
    REPLACE(modules, find_global);
    REPLACE(modules, find_function);
    REPLACE(modules, wrap_function);
    REPLACE(modules, make_function);
    REPLACE(modules, resident_blocks);
    REPLACE(modules, unload_module);
    REPLACE(modules, destroy_function);
}

static void replace_work_functions(void)
{
    REPLACE(streams, create);
    REPLACE(streams, wrap);
    REPLACE(streams, submit);
    REPLACE(streams, query);
    REPLACE(streams, synchronize);
    REPLACE(streams, destroy);
    REPLACE(events, create);
    REPLACE(events, elapsed);
    REPLACE(events, query);
    REPLACE(events, synchronize);
    REPLACE(events, destroy);
    REPLACE(graphs, instantiate);
    REPLACE(graphs, update);
    REPLACE(graphs, destroy);
    REPLACE(captures, begin);
    REPLACE(captures, identify);
    REPLACE(captures, last_node);
    REPLACE(captures, end);
}

DECLARE_WRAPPED(ws_backend_find);
ws_status __wrap_ws_backend_find(ws_backend backend, const ws_backend_table **found)
{
    WS_TRY(__real_ws_backend_find(backend, found));
    if (*found == real)
        *found = &table;
    return WS_OK;
}

void backend_wrap(ws_backend backend)
{
    assert_ok(__real_ws_backend_find(backend, &real));
    table = *real;
    replace_device_functions();
    replace_work_functions();
    if (real->compiler) {
        compiler = *real->compiler;
        compiler.identify = identify;
        compiler.compile = compile;
        table.compiler = &compiler;
    }
}

void backend_unwrap(void)
{
    if (kept_device.self)
        real->devices.close(kept_device.self);
    kept_device = (ws_backend_object){0};
    real = NULL;
}
