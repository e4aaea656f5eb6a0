/* `warmstart devices`, and opening the device of --device. */
#include <inttypes.h>

#include "commands.h"

static const struct {
    uint32_t bit;
    const char *name;
} features[] = {
    {WS_FEATURE_F64, "f64"},
    {WS_FEATURE_CLUSTERS, "clusters"},
    {WS_FEATURE_COOPERATIVE, "cooperative"},
    {WS_FEATURE_OVERLAP, "overlap"},
    {WS_FEATURE_HOST_MEMORY, "host_memory"},
    {WS_FEATURE_C_FUNCTIONS, "c_functions"},
    {WS_FEATURE_I64, "i64"},
    {WS_FEATURE_F16, "f16"},
    {WS_FEATURE_BINDINGS, "bindings"},
    {WS_FEATURE_PINNED_ARGS, "pinned_args"},
    {WS_FEATURE_DYNAMIC_SHARED, "dynamic_shared"},
    {WS_FEATURE_SOFTWARE, "software"},
};

static const char *const languages[] = {
    [WS_LANGUAGE_CUDA] = "cuda",         [WS_LANGUAGE_PTX] = "ptx",   [WS_LANGUAGE_CUBIN] = "cubin",
    [WS_LANGUAGE_SPIRV] = "spirv",       [WS_LANGUAGE_WGSL] = "wgsl", [WS_LANGUAGE_METAL] = "metal",
    [WS_LANGUAGE_METALLIB] = "metallib",
};

cli_result cli_open_device(const cli_arguments *arguments, ws_device_needs needs,
                           ws_device **device, ws_device_info *info)
{
    const char *name = cli_value(arguments, OPTION(DEVICE));
    needs.struct_size = sizeof needs;
    ws_status status =
        name && *name ? ws_device_open(name, device) : ws_device_open_for(&needs, device);
    if (status == WS_INVALID && name)
        return cli_misuse("%s", ws_last_error());
    CLI_CHECK(status);

    *info = (ws_device_info){.struct_size = sizeof *info};
    return cli_check(ws_device_get_info(*device, info));
}

/* A 0 is something that the device cannot tell. */
static void print_line(const ws_device_info *info)
{
    printf("%-10s%s: %s", info->name, info->model, info->target);
    if (info->features & WS_FEATURE_SOFTWARE)
        printf(", in software");
    else if (info->units)
        printf(", %" PRIu32 " %s", info->units,
               info->backend == WS_BACKEND_CPU ? "threads" : "multiprocessors");
    if (info->memory_bytes)
        printf(", %s", cli_bytes_text(info->memory_bytes).text);
    printf("%s%s\n", *info->driver ? ", driver " : "", info->driver);
}

/* `json` is NULL for text. */
static void print_device(cli_json *json, const ws_device_info *info)
{
    if (!json) {
        print_line(info);
        return;
    }

    cli_json_object(json, NULL);
    cli_json_string(json, "name", info->name);
    cli_json_string(json, "backend", ws_backend_name(info->backend));
    cli_json_string(json, "model", info->model);
    cli_json_string(json, "target", info->target);
    cli_json_string(json, "driver", info->driver);
    cli_json_integer(json, "units", info->units);
    cli_json_integer(json, "memory_bytes", (int64_t)info->memory_bytes);
    cli_json_integer(json, "max_block_threads", info->max_block_threads);
    cli_json_integer(json, "max_shared_bytes", (int64_t)info->max_shared_bytes);
    if (info->features & WS_FEATURE_BINDINGS) {
        cli_json_integer(json, "max_bindings", info->max_bindings);
        cli_json_integer(json, "max_binding_bytes", (int64_t)info->max_binding_bytes);
        cli_json_integer(json, "binding_alignment", info->binding_alignment);
        cli_json_integer(json, "max_scalar_bytes", info->max_scalar_bytes);
    }

    cli_json_array(json, "languages");
    for (size_t i = 0; i < CLI_COUNT_OF(languages); i++)
        if (info->languages & WS_LANGUAGE_BIT(i))
            cli_json_string(json, NULL, languages[i]);
    cli_json_end(json);

    cli_json_array(json, "features");
    for (size_t i = 0; i < CLI_COUNT_OF(features); i++)
        if (info->features & features[i].bit)
            cli_json_string(json, NULL, features[i].name);
    cli_json_end(json);
    cli_json_end(json);
}

static void print_unavailable(cli_json *json, ws_backend backend, const char *reason)
{
    if (!json) {
        printf("%-10snot available: %s\n", ws_backend_name(backend), reason);
        return;
    }

    cli_json_object(json, NULL);
    cli_json_string(json, "backend", ws_backend_name(backend));
    cli_json_string(json, "reason", reason);
    cli_json_end(json);
}

/* Prints the devices that are present, or else the reasons for those that are not. */
static void print_backends(cli_json *json, bool present)
{
    if (json)
        cli_json_array(json, present ? "devices" : "unavailable");

    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++) {
        uint32_t count = 0;
        if (ws_backend_device_count(backend, &count) != WS_OK && !present)
            print_unavailable(json, backend, ws_last_error());

        for (uint32_t index = 0; index < count; index++) {
            ws_device_info info = {.struct_size = sizeof info};
            bool described = ws_backend_device_info(backend, index, &info) == WS_OK;
            if (described && present)
                print_device(json, &info);
            else if (!described && !present)
                print_unavailable(json, backend, ws_last_error());
        }
    }

    if (json)
        cli_json_end(json);
}

static cli_result run(const cli_arguments *arguments)
{
    cli_json writer = {.file = stdout};
    cli_json *json = cli_has(arguments, OPTION(JSON)) ? &writer : NULL;
    if (json)
        cli_json_object(json, NULL);
    print_backends(json, true);
    print_backends(json, false);
    if (json)
        cli_json_end(json);
    return CLI_DONE;
}

const cli_command cli_devices = {
    .syntax = {.name = "devices",
               .summary = "List the devices, and say why any back end has none",
               .options = CLI_OPTIONS(OPTION(JSON))},
    .run = run,
};
