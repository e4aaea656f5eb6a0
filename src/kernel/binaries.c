/* The calls that deal in compiled code and its key, and load nothing on a device. */
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/sized.h"
#include "kernel/cache.h"
#include "kernel/language.h"

static ws_status copy_binary(const void *code, size_t size, const char *symbol,
                             uint64_t nanoseconds, ws_kernel_binary **binary)
{
    enum { CODE_ALIGNMENT = 16 };
    size_t offset = ws_round_up(sizeof **binary, CODE_ALIGNMENT);
    char *block = ws_allocate(1, offset + size + 1 + strlen(symbol) + 1);
    if (!block)
        return WS_NO_MEMORY;

    *binary = (ws_kernel_binary *)(void *)block;
    **binary = (ws_kernel_binary){
        .struct_size = sizeof **binary,
        .code = memcpy(block + offset, code, size),
        .code_size = size,
        .symbol = memcpy(block + offset + size + 1, symbol, strlen(symbol) + 1),
        .compile_seconds = ws_seconds(nanoseconds),
    };
    return WS_OK;
}

void ws_kernel_binary_free(ws_kernel_binary *binary)
{
    ws_free(binary);
}

static ws_status prepare_source(ws_kernel_cache *cache, const ws_kernel_source *source,
                                ws_request *request)
{
    WS_TRY(ws_request_prepare(request, source, cache->backend, cache->device));
    const ws_language_facts *language = ws_language_facts_of(request->source.language);
    if (language->is_compiled)
        return ws_fail(WS_INVALID, "%s is %s, which is compiled already", request->source.name,
                       language->name);
    return WS_OK;
}

/* What a driver compiles is of use to that driver alone, so the code to pass on is the source. */
static ws_status build_by_driver(ws_kernel_cache *cache, const ws_request *request, uint64_t start,
                                 ws_build *build, ws_load_report *report, ws_kernel_binary **binary)
{
    ws_kernel *kernel = NULL;
    ws_status status = ws_build_pipeline(cache, request, true, build, &kernel);
    ws_kernel_release(kernel);
    WS_TRY(status);

    const ws_kernel_source *source = &request->source;
    uint64_t nanoseconds = build->record.head->compile_nanoseconds;
    WS_TRY(ws_build_report(cache, build, nanoseconds, start, report));
    return binary ? copy_binary(source->code, source->code_size, source->entry, nanoseconds, binary)
                  : WS_OK;
}

static ws_status build_request(ws_kernel_cache *cache, const ws_request *request, uint64_t start,
                               ws_build *build, ws_load_report *report, ws_kernel_binary **binary)
{
    if (!cache->backend->compiler)
        return build_by_driver(cache, request, start, build, report, binary);

    WS_TRY(ws_build_code(cache, request, true, build));
    const ws_record *record = &build->record;
    uint64_t nanoseconds = record->head->compile_nanoseconds;
    WS_TRY(ws_build_report(cache, build, nanoseconds, start, report));
    if (!binary)
        return WS_OK;
    return copy_binary(record->image, record->head->image_size, record->symbol, nanoseconds,
                       binary);
}

ws_status ws_kernel_cache_build(ws_kernel_cache *cache, const ws_kernel_source *source,
                                ws_load_report *report, ws_kernel_binary **binary)
{
    if (binary)
        *binary = NULL;
    WS_REQUIRE(cache);
    WS_REQUIRE(source);

    uint64_t start = ws_now();
    ws_request request;
    ws_build build = {0};
    ws_status status = prepare_source(cache, source, &request);
    if (status == WS_OK)
        status = build_request(cache, &request, start, &build, report, binary);
    ws_record_free(&build.record);
    ws_request_free(&request);
    return status;
}

static ws_status add(ws_kernel_cache *cache, const ws_request *request, ws_kernel *kernel,
                     const ws_kernel_binary *binary, ws_record *record)
{
    const double longest_seconds = 1e9;
    ws_kernel_binary ours;
    WS_TRY(ws_sized_read(&ours, binary));
    if (binary && !cache->backend->compiler)
        return ws_fail(WS_UNSUPPORTED, "only its driver compiles for %s, so no binary can be added",
                       cache->device->info.name);
    if (binary && (!ours.code || !ours.code_size))
        return ws_fail(WS_INVALID, "the binary for %s has no code", request->source.name);
    if (!(ours.compile_seconds >= 0 && ours.compile_seconds < longest_seconds))
        return ws_fail(WS_INVALID, "a compile cannot take %g seconds", ours.compile_seconds);

    ws_record_contents contents = {
        ours.code, ours.code_size, ours.symbol ? ours.symbol : request->source.entry,
        .compile_nanoseconds = (uint64_t)(ours.compile_seconds * WS_NANOSECONDS_PER_SECOND)};
    WS_TRY(ws_build_without_compiling(cache, request, contents, record));
    if (binary && ws_disk_add(cache, request, record) != WS_OK)
        ws_disk_warn(cache);
    if (kernel)
        return ws_memory_add(cache, request, kernel, record);
    if (binary)
        ws_memory_remove(cache, request);
    return WS_OK;
}

ws_status ws_kernel_cache_add(ws_kernel_cache *cache, const ws_kernel_source *source,
                              ws_kernel *kernel, const ws_kernel_binary *binary)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(source);
    if (kernel)
        WS_TRY(ws_cache_check_kernel(cache, kernel));

    ws_request request;
    ws_record record = {0};
    ws_status status = prepare_source(cache, source, &request);
    if (status == WS_OK)
        status = add(cache, &request, kernel, binary, &record);
    ws_record_free(&record);
    ws_request_free(&request);
    return status;
}

static ws_status compute_key(ws_kernel_cache *cache, const ws_request *request, ws_build *build,
                             ws_key *key)
{
    ws_key whole = request->key;
    if (!ws_language_facts_of(request->source.language)->is_compiled) {
        const ws_record *record = &build->record;
        ws_record_contents no_code = {.symbol = ""};
        ws_status status = ws_build_without_compiling(cache, request, no_code, &build->record);
        bool may_compile = status == WS_UNSUPPORTED && cache->backend->compiler;
        WS_TRY(may_compile ? ws_build_code(cache, request, true, build) : status);
        if (record->is_fleeting)
            return ws_fail(WS_UNSUPPORTED, "%s has no key: its headers cannot be tracked",
                           request->source.name);
        ws_key_add(&whole, &record->head->compiler, sizeof record->head->compiler);
        ws_key_add(&whole, record->dependencies, record->head->dependencies_size);
    }
    *key = whole;
    return WS_OK;
}

ws_status ws_kernel_cache_key(ws_kernel_cache *cache, const ws_kernel_source *source, ws_key *key)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(source);
    WS_REQUIRE(key);

    ws_request request;
    ws_build build = {0};
    ws_status status = ws_request_prepare(&request, source, cache->backend, cache->device);
    if (status == WS_OK)
        status = compute_key(cache, &request, &build, key);
    ws_record_free(&build.record);
    ws_request_free(&request);
    return status;
}
