/* Choosing a device by its name, or by what a job needs. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/sized.h"
#include "device/device.h"

static ws_status open_named(const char *name, ws_device **device)
{
    size_t length = strcspn(name, ":");
    ws_backend backend = WS_BACKEND_CPU;
    const char *known;
    while ((known = ws_backend_name(backend)) &&
           (strlen(known) != length || strncmp(known, name, length) != 0))
        backend++;

    char *end = (char *)name + length;
    unsigned long long index = 0;
    if (*end == ':' && isdigit((unsigned char)end[1]))
        index = strtoull(end + 1, &end, 10);
    if (!known || *end || index > UINT32_MAX)
        return ws_fail(WS_INVALID,
                       "\"%s\" is not a device; use cpu, cuda, vulkan, webgpu or metal, with an "
                       "optional index as in cuda:1",
                       name);
    return ws_device_acquire(backend, (uint32_t)index, NULL, device);
}

typedef struct search {
    ws_device_needs needs;
    bool wants_software;
    ws_text reasons; /* Why each back end that runs the languages was passed over. */
} search;

static ws_status open_suitable(const search *hunt, ws_backend backend, ws_device **device)
{
    uint32_t count = 0;
    WS_TRY(ws_backend_device_count(backend, &count));
    for (uint32_t index = 0; index < count; index++) {
        ws_device_info info = {.struct_size = sizeof info};
        WS_TRY(ws_backend_device_info(backend, index, &info));
        bool is_software = info.features & WS_FEATURE_SOFTWARE;
        if ((!is_software || hunt->wants_software) && !(hunt->needs.features & ~info.features))
            return ws_device_acquire(backend, index, NULL, device);
    }
    return ws_fail(WS_UNAVAILABLE, "no %s%s device has the features that are needed",
                   hunt->wants_software ? "" : "hardware ", ws_backend_name(backend));
}

static bool open_first(search *hunt, ws_device **device)
{
    for (const ws_backend *backend = ws_backends_by_speed; *backend; backend++) {
        if (hunt->needs.languages && !(hunt->needs.languages & ws_backend_languages(*backend)))
            continue;

        ws_status status = open_suitable(hunt, *backend, device);
        if (status == WS_OK)
            return true;
        if (hunt->wants_software)
            ws_text_print(&hunt->reasons, "%s%s", hunt->reasons.count ? "; " : "", ws_last_error());
        else
            ws_log(status == WS_UNAVAILABLE ? WS_LOG_DEBUG : WS_LOG_WARNING, "not using %s: %s",
                   ws_backend_name(*backend), ws_last_error());
    }
    return false;
}

/* An emulated GPU is slower than the CPU's own back end, so it comes last. */
static ws_status open_fastest(const ws_device_needs *needs, ws_device **device)
{
    search hunt = {.needs = *needs};
    if (open_first(&hunt, device))
        return WS_OK;

    hunt.wants_software = true;
    ws_status status = WS_OK;
    if (!open_first(&hunt, device))
        status = ws_fail(WS_UNAVAILABLE, "no device can do this: %s",
                         hunt.reasons.count ? hunt.reasons.items : "none runs such a language");
    ws_text_free(&hunt.reasons);
    return status;
}

ws_status ws_device_open_for(const ws_device_needs *needs, ws_device **device)
{
    WS_REQUIRE(device);
    *device = NULL;
    ws_device_needs chosen;
    WS_TRY(ws_sized_read(&chosen, needs));

    const char *name = getenv("WARMSTART_DEVICE");
    if (!name || !*name)
        return open_fastest(&chosen, device);

    ws_status status = open_named(name, device);
    return status == WS_OK ? WS_OK : ws_fail(status, "WARMSTART_DEVICE: %s", ws_last_error());
}

ws_status ws_device_open(const char *name, ws_device **device)
{
    WS_REQUIRE(device);
    *device = NULL;
    ws_device_needs needs = {.struct_size = sizeof needs,
                             .languages = WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA)};
    return name && *name ? open_named(name, device) : ws_device_open_for(&needs, device);
}
