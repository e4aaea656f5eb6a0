/* Libraries, from source or from a metallib, and the entry in them. */
#include "backend/metal/pipeline.h"

static const struct {
    const char *option;
    size_t version;
    long first_macos;
} standards[] = {
    {"-std=macos-metal2.3", MTLLanguageVersion2_3, 11},
    {"-std=macos-metal2.4", MTLLanguageVersion2_4, 12},
    {"-std=metal3.0", MTLLanguageVersion3_0, 13},
    {"-std=metal3.1", MTLLanguageVersion3_1, 14},
    {"-std=metal3.2", MTLLanguageVersion3_2, 15},
    {"-std=metal4.0", MTLLanguageVersion4_0, 26},
};

static ws_status apply_option(ws_id options, const char *option)
{
    bool is_fast = strcmp(option, "-ffast-math") == 0;
    if (is_fast || strcmp(option, "-fno-fast-math") == 0) {
        ws_mtl_set_fast_math(options, is_fast);
        return WS_OK;
    }

    for (size_t index = 0; index < WS_COUNT_OF(standards); index++) {
        if (strcmp(option, standards[index].option) != 0)
            continue;

        ws_ns_version first = {.major = standards[index].first_macos};
        if (!ws_mtl_system_is_at_least(ws_mtl_process_info(ws_metal.NSProcessInfo), first))
            return ws_fail(WS_UNSUPPORTED, "%s needs macOS %ld", option, first.major);
        ws_mtl_set_language_version(options, standards[index].version);
        return WS_OK;
    }
    return ws_fail(WS_INVALID,
                   "Metal has no option \"%s\"; it takes -ffast-math, -fno-fast-math, and %s to %s",
                   option, standards[0].option, standards[WS_COUNT_OF(standards) - 1].option);
}

static ws_status compile_with(ws_id device, ws_id options, ws_pipeline_build *build,
                              ws_metal_unit *unit, ws_id *library)
{
    /* Metal's default assumes that no value is infinite or NaN. */
    const ws_kernel_source *source = build->source;
    ws_mtl_set_fast_math(options, false);
    for (size_t index = 0; index < source->option_count; index++)
        WS_TRY(apply_option(options, source->options[index]));

    ws_id text;
    WS_TRY(ws_metal_assemble(source, unit));
    WS_TRY(ws_metal_string(unit->text.items, "the source or one of its headers", &text));

    /* An error beside a library holds warnings. */
    ws_id error = NULL;
    *library = ws_mtl_new_library_from_source(device, text, options, &error);
    if (!*library)
        return ws_fail(WS_COMPILE_ERROR, "%s", ws_metal_reason(error));
    return error ? ws_text_print(&build->log, "%s", ws_metal_reason(error)) : WS_OK;
}

static ws_status compile(ws_id device, ws_pipeline_build *build, ws_metal_unit *unit,
                         ws_id *library)
{
    ws_id options;
    WS_TRY(ws_metal_create(ws_metal.MTLCompileOptions, &options));
    ws_status status = compile_with(device, options, build, unit, library);
    ws_metal_release(options);
    return status;
}

static ws_status load(ws_id device, const ws_kernel_source *source, ws_id *library)
{
    if (source->option_count)
        return ws_fail(WS_INVALID,
                       "a Metal library is compiled already, and takes no option \"%s\"",
                       source->options[0]);

    ws_id data = ws_metal.create_data(source->code, source->code_size, NULL, NULL);
    if (!data)
        return ws_fail(WS_NO_MEMORY, "out of host memory for %zu bytes", source->code_size);

    ws_id error = NULL;
    *library = ws_mtl_new_library_from_data(device, data, &error);
    ws_metal.release_data(data);
    return *library ? WS_OK
                    : ws_fail(WS_BAD_INPUT, "Metal cannot load it as a library: %s",
                              ws_metal_reason(error));
}

static ws_status no_such_entry(ws_id library, const char *entry)
{
    ws_id names = ws_mtl_function_names(library);
    size_t count = ws_mtl_array_count(names);
    ws_set_error("there is no kernel `%s`; its functions are%s", entry, count ? ":" : " none");
    for (size_t index = 0; index < count; index++)
        ws_set_error("%s%s %s", ws_last_error(), index ? "," : "",
                     ws_metal_text(ws_mtl_array_at(names, index)));
    return WS_NOT_FOUND;
}

/* A function that has constants makes no pipeline until it is specialised, if only with none. */
static ws_status specialise(ws_id library, ws_id name, const ws_kernel_source *source,
                            const ws_metal_unit *unit, ws_id *entry)
{
    ws_id values;
    WS_TRY(ws_metal_new_constants(source, unit, *entry, &values));
    if (!values)
        return WS_OK;

    ws_id error = NULL;
    ws_metal_release(*entry);
    *entry = ws_mtl_new_specialised_function(library, name, values, &error);
    ws_metal_release(values);
    return *entry ? WS_OK
                  : ws_fail(WS_COMPILE_ERROR, "cannot set the constants of `%s`: %s", source->entry,
                            ws_metal_reason(error));
}

static ws_status find_entry(ws_id library, const ws_kernel_source *source,
                            const ws_metal_unit *unit, ws_id *entry)
{
    ws_id name;
    WS_TRY(ws_metal_string(source->entry, "the entry's name", &name));
    *entry = ws_mtl_new_function(library, name);
    if (!*entry)
        return no_such_entry(library, source->entry);
    if (ws_mtl_function_type(*entry) != MTLFunctionTypeKernel)
        return ws_fail(WS_NOT_FOUND, "`%s` is a function, but not a kernel", source->entry);
    return specialise(library, name, source, unit, entry);
}

ws_status ws_metal_new_entry(ws_id device, ws_pipeline_build *build, ws_id *entry)
{
    const ws_kernel_source *source = build->source;
    bool is_text = source->language == WS_LANGUAGE_METAL;
    ws_metal_unit unit = {0};
    ws_id library = NULL;
    *entry = NULL;

    ws_status status =
        is_text ? compile(device, build, &unit, &library) : load(device, source, &library);
    if (status == WS_OK)
        status = find_entry(library, source, is_text ? &unit : NULL, entry);
    if (status != WS_OK) {
        ws_metal_release(*entry);
        *entry = NULL;
    }

    ws_metal_release(library);
    ws_text_free(&unit.text);
    ws_text_free(&unit.constants);
    return status;
}
