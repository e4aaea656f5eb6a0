/* Making a kernel from what a back end gives, and asking about one. */
#include "kernel/kernel.h"

#include <string.h>

#include "base/memory.h"
#include "base/sized.h"
#include "device/device.h"
#include "kernel/recipe.h"

static const ws_module_table *modules_of(const ws_kernel *kernel)
{
    return &kernel->device->backend->modules;
}

static void destroy(ws_object *object)
{
    ws_kernel *kernel = (ws_kernel *)object;
    if (kernel->function)
        modules_of(kernel)->destroy_function(kernel->device->self, kernel->function);
    if (kernel->module)
        modules_of(kernel)->unload_module(kernel->device->self, kernel->module);
    ws_object_release(kernel->device);
    ws_free(atomic_load(&kernel->lane_counts));
    ws_recipe_free(kernel->recipe);
    ws_free(kernel->name);
    ws_free(kernel);
}

static ws_status begin(ws_device *device, const char *name, ws_kernel **kernel)
{
    *kernel = ws_allocate(1, sizeof **kernel);
    if (!*kernel)
        return WS_NO_MEMORY;
    ws_object_init(&(*kernel)->object, destroy);
    (*kernel)->device = ws_object_retain(device);
    (*kernel)->name = ws_copy_string(name);
    return (*kernel)->name ? WS_OK : WS_NO_MEMORY;
}

static ws_status finish(ws_status status, ws_kernel **kernel)
{
    if (status == WS_OK) {
        modules_of(*kernel)->describe_function((*kernel)->function, &(*kernel)->facts);
        (*kernel)->facts.is_self_contained |= (*kernel)->facts.layout != NULL;
    } else {
        ws_object_release(*kernel);
        *kernel = NULL;
    }
    return status;
}

static ws_status load_image(ws_device *device, const void *image, size_t size, const char *symbol,
                            const char *name, ws_kernel **kernel)
{
    const ws_module_table *modules = &device->backend->modules;
    ws_status status = begin(device, name, kernel);
    if (status == WS_OK) {
        (*kernel)->code_bytes = size;
        status = modules->load_module(device->self, image, size, &(*kernel)->module);
    }
    if (status == WS_OK)
        status =
            modules->find_function(device->self, (*kernel)->module, symbol, &(*kernel)->function);
    return finish(status, kernel);
}

ws_status ws_kernel_from_image(ws_device *device, const void *image, size_t size,
                               const char *symbol, const char *name, ws_kernel **kernel)
{
    ws_status status = load_image(device, image, size, symbol, name, kernel);
    if (status != WS_NO_MEMORY)
        return status;
    ws_device_relieve(device);
    return load_image(device, image, size, symbol, name, kernel);
}

static ws_status build_pipeline(ws_device *device, ws_pipeline_build *build, ws_kernel **kernel)
{
    ws_status status = begin(device, build->source->entry, kernel);
    if (status == WS_OK) {
        (*kernel)->code_bytes = build->source->code_size;
        status = modules_of(*kernel)->build_pipeline(device->self, build, &(*kernel)->function);
    }
    return finish(status, kernel);
}

ws_status ws_kernel_from_pipeline(ws_device *device, ws_pipeline_build *build, ws_kernel **kernel)
{
    ws_status status = build_pipeline(device, build, kernel);
    if (status != WS_NO_MEMORY)
        return status;

    ws_text_free(&build->to_save);
    ws_text_free(&build->log);
    build->used_saved = false;
    ws_device_relieve(device);
    return build_pipeline(device, build, kernel);
}

ws_status ws_kernel_from_function(ws_device *device, const ws_function_source *source,
                                  ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(source);
    ws_function_source ours;
    WS_TRY(ws_sized_read(&ours, source));
    if (!ours.function)
        return ws_fail(WS_INVALID, "%s: `source->function` is NULL", __func__);
    if (!device->backend->modules.make_function)
        return ws_fail(WS_UNSUPPORTED, "%s cannot run a C function", device->info.name);

    ours.name = ours.name ? ours.name : "function";
    ws_status status = begin(device, ours.name, kernel);
    if (status == WS_OK)
        status = modules_of(*kernel)->make_function(device->self, &ours, &(*kernel)->function);
    return finish(status, kernel);
}

ws_status ws_kernel_wrap(ws_device *device, void *native, ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(native);
    if (!device->backend->modules.wrap_function)
        return ws_fail(WS_UNSUPPORTED, "%s has no native functions to wrap", device->info.name);

    ws_status status = begin(device, "wrapped", kernel);
    if (status == WS_OK)
        status = modules_of(*kernel)->wrap_function(device->self, native, &(*kernel)->function);
    return finish(status, kernel);
}

ws_status ws_kernel_get_info(const ws_kernel *kernel, ws_kernel_info *info)
{
    WS_REQUIRE(kernel);
    WS_REQUIRE(info);
    ws_kernel_info ours = {
        .name = kernel->name,
        .arg_count = kernel->facts.arg_count,
        .arg_sizes = kernel->facts.arg_sizes,
        .code_bytes = kernel->code_bytes,
        .static_shared_bytes = kernel->facts.static_shared_bytes,
        .max_block_threads = kernel->facts.max_block_threads,
        .registers = kernel->facts.registers,
    };

    const ws_signature *layout = kernel->facts.layout;
    if (layout) {
        ours.block = layout->block;
        ours.binding_count = layout->binding_count;
        ours.scalar_bytes = layout->scalar_bytes;
    }
    return ws_sized_write(info, &ours);
}

ws_status ws_kernel_resident_blocks(const ws_kernel *kernel, uint32_t block_threads,
                                    size_t shared_bytes, uint32_t *blocks)
{
    WS_REQUIRE(kernel);
    WS_REQUIRE(blocks);
    const ws_device *device = kernel->device;
    if (!modules_of(kernel)->resident_blocks)
        return ws_fail(WS_UNSUPPORTED, "%s cannot tell how many blocks it runs at once",
                       device->info.name);
    if (!block_threads || block_threads > kernel->facts.max_block_threads)
        return ws_fail(WS_INVALID, "a block of %s has 1 to %u threads, not %u", kernel->name,
                       kernel->facts.max_block_threads, block_threads);

    size_t most = device->info.max_shared_bytes;
    size_t room = most - WS_MIN(kernel->facts.static_shared_bytes, most);
    if (shared_bytes > room)
        return ws_fail(WS_INVALID, "%s has room for %zu bytes of dynamic shared memory, not %zu",
                       kernel->name, room, shared_bytes);
    return modules_of(kernel)->resident_blocks(device->self, kernel->function, block_threads,
                                               shared_bytes, blocks);
}

/* A variable in a namespace goes by its mangled name: "a::bc" is "_ZN1a2bcE". */
static ws_status write_symbol(const char *name, ws_text *symbol)
{
    name += strspn(name, ":");
    if (!strstr(name, "::"))
        return ws_text_print(symbol, "%s", name);

    ws_text_print(symbol, "_ZN");
    for (size_t length; (length = strcspn(name, ":"));
         name += length + strspn(name + length, ":")) {
        ws_text_print(symbol, "%zu", length);
        ws_text_append(symbol, name, length);
    }
    return ws_text_print(symbol, "E");
}

ws_status ws_kernel_global(ws_kernel *kernel, const char *name, ws_buffer **buffer)
{
    WS_REQUIRE(buffer);
    *buffer = NULL;
    WS_REQUIRE(kernel);
    WS_REQUIRE(name);
    if (kernel->facts.layout)
        return ws_fail(WS_NOT_FOUND, "%s has no global \"%s\": kernels on %s have none",
                       kernel->name, name, kernel->device->info.name);
    if (!kernel->module)
        return ws_fail(WS_NOT_FOUND, "%s has no global \"%s\": it was not loaded from a module",
                       kernel->name, name);

    void *address = NULL;
    size_t size = 0;
    ws_text symbol = {0};
    ws_status status = write_symbol(name, &symbol);
    if (status == WS_OK)
        status = modules_of(kernel)->find_global(kernel->device->self, kernel->module, symbol.items,
                                                 &address, &size);
    ws_text_free(&symbol);
    if (status == WS_NOT_FOUND)
        return ws_fail(status, "the module of %s has no global \"%s\"", kernel->name, name);
    WS_TRY(status);

    ws_buffer_wrap_options options = {
        .struct_size = sizeof options, .on_release = ws_object_release, .context = kernel};
    WS_TRY(ws_buffer_wrap(kernel->device, address, size, &options, buffer));
    ws_object_retain(kernel);
    return WS_OK;
}

ws_device *ws_kernel_device(const ws_kernel *kernel)
{
    return kernel ? kernel->device : NULL;
}

void *ws_kernel_native(const ws_kernel *kernel)
{
    return kernel ? kernel->facts.native : NULL;
}
