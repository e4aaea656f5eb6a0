#include "backend/metal/runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

/* Elsewhere, the tests' build names its double. */
#ifdef __APPLE__
#define WS_METAL_LIBRARY "/System/Library/Frameworks/Metal.framework/Metal"
#define HOST_CLOCK CLOCK_UPTIME_RAW
#else
#define HOST_CLOCK CLOCK_MONOTONIC
#endif

/* The first with reflection through MTLBinding. */
enum { OLDEST_MACOS = 13 };

ws_metal_runtime ws_metal;

static char absence[256];

/* `function` is the address of a function pointer. A handle also finds what its library depends on:
 * the Objective-C runtime and libdispatch. */
static ws_status find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address ? WS_OK : ws_fail(WS_UNAVAILABLE, "this system's Metal lacks %s", name);
}

static ws_status find_functions(void *library)
{
#ifdef __APPLE__
    WS_TRY(find_function(library, "objc_msgSend", &ws_metal.send));
#else
    WS_TRY(find_function(library, "objc_msg_lookup", &ws_metal.look_up));
#endif
    WS_TRY(find_function(library, "objc_autoreleasePoolPush", &ws_metal.open_pool));
    WS_TRY(find_function(library, "objc_autoreleasePoolPop", &ws_metal.close_pool));
    WS_TRY(find_function(library, "dispatch_data_create", &ws_metal.create_data));
    WS_TRY(find_function(library, "dispatch_release", &ws_metal.release_data));

    /* Unlike MTLCreateSystemDefaultDevice, this works in a program without CoreGraphics. */
    return find_function(library, "MTLCopyAllDevices", &ws_metal.copy_devices);
}

static ws_status find_class(ws_id (*get_class)(const char *name), const char *name, ws_id *class)
{
    *class = get_class(name);
    return *class ? WS_OK : ws_fail(WS_UNAVAILABLE, "this system's Metal lacks %s", name);
}

static ws_status find_names(void *library)
{
    ws_selector (*register_name)(const char *name);
    ws_id (*get_class)(const char *name);
    WS_TRY(find_function(library, "sel_registerName", &register_name));
    WS_TRY(find_function(library, "objc_getClass", &get_class));

#define REGISTER(owner, selector, name, ...) ws_metal.selectors.name = register_name(selector);
#define FIND(name) WS_TRY(find_class(get_class, #name, &ws_metal.name));
    WS_METAL_MESSAGES(REGISTER)
    WS_METAL_CLASSES(FIND)
    return WS_OK;
}

static ws_status load(void)
{
    void *library = dlopen(WS_METAL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ws_fail(WS_UNAVAILABLE, "cannot load Metal: %s", dlerror());
    ws_drivers_note_start("Metal");
    WS_TRY(find_functions(library));
    WS_TRY(find_names(library));

    void *pool = ws_metal.open_pool();
    bool is_recent = ws_mtl_system_is_at_least(ws_mtl_process_info(ws_metal.NSProcessInfo),
                                               (ws_ns_version){.major = OLDEST_MACOS});
    ws_metal.close_pool(pool);
    return is_recent ? WS_OK
                     : ws_fail(WS_UNAVAILABLE, "the Metal back end needs macOS %d or later",
                               OLDEST_MACOS);
}

static void load_once(void)
{
    if (load() != WS_OK)
        snprintf(absence, sizeof absence, "%s", ws_last_error());
}

ws_status ws_metal_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    WS_TRY(ws_drivers_check_process());
    pthread_once(&once, load_once);
    return *absence ? ws_fail(WS_UNAVAILABLE, "%s", absence) : WS_OK;
}

void ws_metal_release(ws_id object)
{
    if (!object || ws_drivers_are_forked())
        return;

    void *pool = ws_metal.open_pool();
    ws_mtl_release(object);
    ws_metal.close_pool(pool);
}

ws_status ws_metal_create(ws_id class, ws_id *object)
{
    ws_id raw = ws_mtl_alloc(class);
    *object = raw ? ws_mtl_init(raw) : NULL;
    return *object ? WS_OK : ws_fail(WS_NO_MEMORY, "out of host memory for an object of Metal's");
}

ws_status ws_metal_string(const char *text, const char *what, ws_id *string)
{
    *string = ws_mtl_string_with_text(ws_metal.NSString, text, NSUTF8StringEncoding);
    return *string ? WS_OK : ws_fail(WS_BAD_INPUT, "%s is not UTF-8, which Metal needs", what);
}

const char *ws_metal_text(ws_id string)
{
    const char *text = string ? ws_mtl_string_text(string) : NULL;
    return text ? text : "";
}

const char *ws_metal_reason(ws_id error)
{
    return error ? ws_metal_text(ws_mtl_error_description(error)) : "Metal gave no reason";
}

uint64_t ws_metal_now(void)
{
    struct timespec now;
    clock_gettime(HOST_CLOCK, &now);
    return (uint64_t)now.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}
