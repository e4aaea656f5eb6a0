/* Questions for naga, which answers none directly. An expression's type comes from the error for a
 * cast that cannot work, and its value from a kernel of one line. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/webgpu/wgsl/compiler.h"
#include "base/hash.h"

/* Moves the line and column to the front, after the source's name, which naga does not know. */
static ws_status fail_with_name(const char *name, const char *message)
{
    static const char corner[] = "\xe2\x94\x8c\xe2\x94\x80 "; /* Of the box around an excerpt. */
    static const char unnamed[] = "Shader '' ";
    message += ws_starts_with(message, unnamed) ? strlen(unnamed) : 0;

    /* wgpu repeats the causes after two empty lines. */
    const char *end = strstr(message, "\n\n\n");
    end = end ? end : message + strlen(message);
    const char *found = strstr(message, corner);
    const char *numbers = found ? strchr(found, ':') : NULL;
    const char *rest = numbers ? strchr(numbers, '\n') : NULL;
    if (!rest || rest > end)
        return ws_fail(WS_COMPILE_ERROR, "%s: %.*s", name, (int)(end - message), message);

    while (found > message && *found != '\n')
        found--;
    return ws_fail(WS_COMPILE_ERROR, "%s%.*s: %.*s%.*s", name, (int)(rest - numbers), numbers,
                   (int)(found - message), message, (int)(end - rest), rest);
}

static void on_scope(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message,
                     void *result, void *unused)
{
    (void)status, (void)unused;
    if (type != WGPUErrorType_NoError)
        *(ws_status *)result = ws_wgpu_fail(WS_COMPILE_ERROR, message);
}

ws_status wgsl_validate(wgsl_compiler *compiler, const char *name, const char *text)
{
    ws_status status = WS_OK;
    WGPUPopErrorScopeCallbackInfo reply = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_scope, .userdata1 = &status};
    ws_wgpu.DevicePushErrorScope(compiler->gpu.device, WGPUErrorFilter_Validation);
    ws_wgpu.ShaderModuleRelease(ws_wgpu_create_module(&compiler->gpu, text));
    ws_wgpu.DevicePopErrorScope(compiler->gpu.device, reply);
    return status == WS_OK ? ws_wgpu_check(&compiler->gpu) : fail_with_name(name, ws_last_error());
}

ws_status wgsl_infer(wgsl_compiler *compiler, const wgsl_token *place, const wgsl_token *first,
                     const wgsl_token *end, char type[WGSL_TYPE_NAME_BYTES])
{
    static const char before[] = "cannot cast a ";
    const wgsl_module *module = &compiler->module;
    ws_text code = {0};
    ws_text_append(&code, module->text, (size_t)(place->text - module->text));
    ws_status status =
        ws_text_print(&code, " mat2x2<f32>(%.*s) * %s", WGSL_SPAN(first, end), place->text);
    if (status == WS_OK)
        status = wgsl_validate(compiler, "", code.items);
    ws_text_free(&code);
    if (status != WS_OK && status != WS_COMPILE_ERROR)
        return status;

    const char *found = status == WS_OK ? NULL : strstr(ws_last_error(), before);
    if (!found)
        return wgsl_fail(module, first, WS_COMPILE_ERROR, "cannot tell the type of `%.*s`",
                         WGSL_SPAN(first, end));
    found += strlen(before);
    snprintf(type, WGSL_TYPE_NAME_BYTES, "%.*s", (int)strcspn(found, " "), found);
    return WS_OK;
}

/* Most expressions are a number, or the name of one. */
static bool read_plain(const wgsl_token *first, const wgsl_token *end, uint32_t *value)
{
    while (first + 1 == end && first->meaning && first->meaning->value) {
        end = first->meaning->last;
        first = first->meaning->value;
    }
    if (first + 1 != end || first->kind != WGSL_NUMBER)
        return false;

    char *suffix;
    unsigned long long number = strtoull(first->text, &suffix, 0);
    suffix += *suffix == 'u' || *suffix == 'i';
    *value = (uint32_t)number;
    return suffix == first->text + first->length && number <= UINT32_MAX;
}

/* Writes the local constants that an expression can see, and gives the blocks that they open. */
static size_t write_scope(const wgsl_module *module, const wgsl_token *expression, ws_text *text)
{
    size_t depth = 0;
    WGSL_FOR_EACH (function, module) {
        if (!wgsl_is(function->keyword, "fn") || expression > function->last)
            continue;
        for (const wgsl_token *at = function->value; at < expression;) {
            bool is_around = at->close && at->close > expression;
            if (is_around && wgsl_is(at, "{")) {
                ws_text_print(text, "{");
                depth++;
            } else if (wgsl_is(at, "const") && wgsl_seek(at, ";") < expression) {
                ws_text_print(text, "%.*s;", WGSL_SPAN(at, wgsl_seek(at, ";")));
            }
            at = is_around ? at + 1 : wgsl_next(at);
        }
    }
    return depth;
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView message, void *is_mapped,
                      void *unused)
{
    (void)message, (void)unused;
    *(bool *)is_mapped = status == WGPUMapAsyncStatus_Success;
}

static WGPUCommandBuffer encode_probe(WGPUDevice device, const ws_wgpu_pipeline *pipeline,
                                      WGPUBuffer result, WGPUBuffer copy)
{
    WGPUBindGroupEntry entry = {.buffer = result, .size = sizeof(uint32_t)};
    WGPUBindGroupDescriptor bound = {.layout = pipeline->group, .entryCount = 1, .entries = &entry};
    WGPUBindGroup group = ws_wgpu.DeviceCreateBindGroup(device, &bound);
    WGPUCommandEncoder encoder = ws_wgpu.DeviceCreateCommandEncoder(device, NULL);
    WGPUComputePassEncoder pass = ws_wgpu.CommandEncoderBeginComputePass(encoder, NULL);

    ws_wgpu.ComputePassEncoderSetPipeline(pass, pipeline->handle);
    ws_wgpu.ComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    ws_wgpu.ComputePassEncoderDispatchWorkgroups(pass, 1, 1, 1);
    ws_wgpu.ComputePassEncoderEnd(pass);
    ws_wgpu.CommandEncoderCopyBufferToBuffer(encoder, result, 0, copy, 0, sizeof(uint32_t));
    return ws_wgpu.CommandEncoderFinish(encoder, NULL);
}

/* What this makes is left for the end of the program to free. */
static ws_status run_probe(ws_wgpu_gpu *gpu, const char *code, uint32_t *value)
{
    const ws_wgsl_image image = {.binding_count = 1, .bindings = {{.least_size = sizeof *value}}};
    ws_wgpu_pipeline pipeline;
    WGPUBuffer result, copy;
    WS_TRY(ws_wgpu_pipeline_create(gpu, &image, code, WGSL_OWN "evaluate", &pipeline));
    WS_TRY(ws_wgpu_create_buffer(gpu, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc,
                                 sizeof *value, &result));
    WS_TRY(ws_wgpu_create_buffer(gpu, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst,
                                 sizeof *value, &copy));
    WGPUCommandBuffer commands = encode_probe(gpu->device, &pipeline, result, copy);
    WS_TRY(ws_wgpu_check(gpu));

    bool is_mapped = false;
    WGPUBufferMapCallbackInfo reply = {
        .mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &is_mapped};
    ws_wgpu.QueueSubmit(gpu->queue, 1, &commands);
    ws_wgpu.BufferMapAsync(copy, WGPUMapMode_Read, 0, sizeof *value, reply);
    ws_wgpu.DevicePoll(gpu->device, true, NULL);
    if (!is_mapped)
        return ws_fail(WS_DEVICE_ERROR, "the device gave no result");

    memcpy(value, ws_wgpu.BufferGetMappedRange(copy, 0, sizeof *value), sizeof *value);
    return WS_OK;
}

static ws_status evaluate_once(wgsl_compiler *compiler, const ws_text *code, uint32_t *value)
{
    WS_TRY(code->status);
    uint64_t hash = ws_hash(code->items, code->count);
    uint64_t known = ws_map_get(&compiler->values, hash);
    *value = (uint32_t)known;
    if (known != WS_MAP_ABSENT)
        return WS_OK;

    WS_TRY(run_probe(&compiler->gpu, code->items, value));
    return ws_map_add(&compiler->values, hash, *value);
}

ws_status wgsl_evaluate(wgsl_compiler *compiler, const wgsl_token *first, const wgsl_token *end,
                        uint32_t *value)
{
    end -= wgsl_is(end - 1, ",");
    if (read_plain(first, end, value))
        return WS_OK;

    ws_text code = {0};
    ws_text_print(&code,
                  "%s\n@group(0) @binding(0) var<storage, read_write> " WGSL_OWN "value: u32;\n"
                  "@compute @workgroup_size(1) fn " WGSL_OWN "evaluate() {",
                  compiler->module.text);
    size_t depth = write_scope(&compiler->module, first, &code);
    ws_text_print(&code, WGSL_OWN "value = u32(%.*s);", WGSL_SPAN(first, end));
    for (size_t closed = 0; closed <= depth; closed++)
        ws_text_print(&code, "}");

    ws_status status = evaluate_once(compiler, &code, value);
    ws_text_free(&code);
    if (status != WS_OK)
        return wgsl_fail(&compiler->module, first, WS_COMPILE_ERROR, "cannot evaluate `%.*s`: %s",
                         WGSL_SPAN(first, end), ws_last_error());
    return WS_OK;
}

ws_status wgsl_evaluate_attribute(wgsl_compiler *compiler, const wgsl_token *attributes,
                                  const char *name, uint32_t *value)
{
    const wgsl_token *open = wgsl_attribute(attributes, name);
    return open ? wgsl_evaluate(compiler, open + 1, open->close, value) : WS_OK;
}
