/* The process's registries of embedded kernels. */
#include <string.h>
#include <warmstart/registry.h>

#include "base/log.h"
#include "base/sized.h"
#include "kernel/cache.h"

/* Under the cache lock. */
static WS_ARRAY(const ws_registry *) registries;

static ws_status check_kernel(const ws_embedded_kernel *kernel, size_t index)
{
    if (!kernel->name || !kernel->forms || !kernel->form_count)
        return ws_fail(WS_INVALID, "embedded kernel %zu has no name or no form", index);

    for (size_t at = 0; at < kernel->form_count; at++) {
        const ws_kernel_source *form = kernel->forms[at];
        if (!form || form->struct_size < offsetof(ws_kernel_source, target) + sizeof form->target)
            return ws_fail(WS_INVALID, "form %zu of %s is NULL or lacks its `struct_size`", at,
                           kernel->name);
    }
    return WS_OK;
}

static ws_status check(const ws_registry *registry)
{
    ws_registry ours;
    WS_TRY(ws_sized_read(&ours, registry));
    if (registry->struct_size < offsetof(ws_registry, kernel_count) + sizeof ours.kernel_count ||
        (ours.kernel_count && !ours.kernels))
        return ws_fail(WS_INVALID, "a registry lacks its `kernels` or its `struct_size`");
    if (!ws_backend_name(ours.backend))
        return ws_fail(WS_INVALID, "a registry's `backend` is %d, which is none",
                       (int)ours.backend);

    for (size_t at = 0; at < ours.kernel_count; at++)
        WS_TRY(check_kernel(&ours.kernels[at], at));
    return WS_OK;
}

static size_t index_of(const ws_registry *registry)
{
    size_t at = 0;
    while (at < registries.count && registries.items[at] != registry)
        at++;
    return at;
}

ws_status ws_registry_add(const ws_registry *registry)
{
    WS_REQUIRE(registry);
    WS_TRY(check(registry));

    ws_cache_lock();
    ws_status status =
        index_of(registry) < registries.count ? WS_OK : ws_array_push(&registries, registry);
    ws_cache_unlock();
    return status;
}

void ws_registry_remove(const ws_registry *registry)
{
    ws_cache_lock();
    size_t at = index_of(registry);
    if (at < registries.count)
        for (registries.count--; at < registries.count; at++)
            registries.items[at] = registries.items[at + 1];
    if (!registries.count)
        ws_array_free(&registries);
    ws_cache_unlock();
}

const ws_registry *ws_registry_at(size_t index)
{
    ws_cache_lock();
    const ws_registry *registry = index < registries.count ? registries.items[index] : NULL;
    ws_cache_unlock();
    return registry;
}

static bool has_name(const ws_embedded_kernel *kernel, const char *name)
{
    return strcmp(kernel->name, name) == 0;
}

static bool has_file(const ws_embedded_kernel *kernel, const char *name)
{
    const char *file = kernel->forms[kernel->form_count - 1]->name;
    return file && strncmp(file, name, strlen(name)) == 0 &&
           strrchr(file, '.') == file + strlen(name);
}

static const ws_embedded_kernel *find(ws_backend backend, const char *name,
                                      bool (*matches)(const ws_embedded_kernel *, const char *))
{
    for (size_t at = registries.count; at-- > 0;) {
        const ws_registry *registry = registries.items[at];
        for (size_t each = 0; registry->backend == backend && each < registry->kernel_count; each++)
            if (matches(&registry->kernels[each], name))
                return &registry->kernels[each];
    }
    return NULL;
}

const ws_embedded_kernel *ws_registry_find(ws_backend backend, const char *name)
{
    if (!name)
        return NULL;
    ws_cache_lock();
    const ws_embedded_kernel *found = find(backend, name, has_name);
    found = found ? found : find(backend, name, has_file);
    ws_cache_unlock();
    return found;
}

static bool is_for_target(const ws_kernel_source *form, const ws_device *device)
{
    return form->target && strcmp(form->target, device->info.target) == 0;
}

/* Tries the forms for the device's own target, and then the rest. The last failure is reported. */
static ws_status load_best_form(ws_device *device, const ws_embedded_kernel *embedded,
                                ws_load_report *report, ws_kernel **kernel)
{
    ws_status status = WS_UNSUPPORTED;
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t at = 0; at < embedded->form_count; at++) {
            if (is_for_target(embedded->forms[at], device) != exact)
                continue;
            status = ws_kernel_load(device, embedded->forms[at], report, kernel);
            if (status == WS_OK || status == WS_NO_MEMORY)
                return status;
            ws_log(WS_LOG_DEBUG, "form %zu of %s does not load: %s", at, embedded->name,
                   ws_last_error());
        }
    }
    return status;
}

ws_status ws_kernel_load_embedded(ws_device *device, const char *name, ws_load_report *report,
                                  ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(name);

    const ws_embedded_kernel *embedded = ws_registry_find(device->backend->id, name);
    if (embedded)
        return load_best_form(device, embedded, report, kernel);

    ws_status status = WS_UNSUPPORTED;
    bool is_known = false;
    for (ws_backend other = 1; ws_backend_name(other) && status == WS_UNSUPPORTED; other++) {
        embedded = ws_registry_find(other, name);
        is_known |= embedded != NULL;
        if (embedded)
            status = load_best_form(device, embedded, report, kernel);
    }
    return is_known ? status : ws_fail(WS_NOT_FOUND, "no kernel named \"%s\" is embedded", name);
}
