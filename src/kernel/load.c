/* From a request to a kernel on the device. Of the threads that want one kernel, one fetches it. */
#include "base/clock.h"
#include "base/hash.h"
#include "kernel/cache.h"
#include "kernel/kernel.h"
#include "kernel/language.h"
#include "kernel/recipe.h"

/* A load in progress, on the stack of the thread that does it. */
typedef struct claim {
    ws_link link;
    const ws_kernel_cache *cache;
    ws_key key;
} claim;

/* Under the cache lock. */
static ws_link claims = {&claims, &claims};

void ws_loads_after_fork(void)
{
    ws_list_init(&claims);
}

static bool is_claimed(const claim *wanted)
{
    for (ws_link *link = claims.next; link != &claims; link = link->next) {
        const claim *other = WS_CONTAINER(link, claim, link);
        if (other->cache == wanted->cache && ws_key_equal(other->key, wanted->key))
            return true;
    }
    return false;
}

static void take_claim(claim *own)
{
    ws_cache_lock();
    while (is_claimed(own))
        ws_cache_sleep(WS_FOREVER);
    ws_list_append(&claims, &own->link);
    ws_cache_unlock();
}

static void give_up_claim(claim *own)
{
    ws_cache_lock();
    ws_list_remove(&own->link);
    ws_cache_wake();
    ws_cache_unlock();
}

static ws_status load_binary(ws_kernel_cache *cache, const ws_kernel_source *source,
                             ws_kernel **kernel)
{
    ws_text symbol = {0};
    ws_status status = cache->backend->compiler->inspect(source, &symbol);
    if (status == WS_OK) {
        status = ws_kernel_from_image(cache->device, source->code, source->code_size, symbol.items,
                                      source->entry, kernel);
        if (status != WS_OK)
            ws_set_error("%s: %s", source->name, ws_last_error());
    }
    ws_text_free(&symbol);
    return status;
}

static ws_status build_and_load(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                                ws_build *build, ws_kernel **kernel)
{
    WS_TRY(ws_build_code(cache, request, may_compile, build));

    const ws_record *record = &build->record;
    ws_status status = ws_kernel_from_image(cache->device, record->image, record->head->image_size,
                                            record->symbol, request->source.entry, kernel);
    if (status != WS_OK)
        ws_set_error("%s: %s", request->source.name, ws_last_error());
    return status;
}

/* Code that was added from outside can pass its checksum and still be wrong. That is damage too. */
static ws_status load_source(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                             ws_build *build, ws_kernel **kernel)
{
    ws_status status = build_and_load(cache, request, may_compile, build, kernel);
    if (build->origin != WS_ORIGIN_DISK || (status != WS_BAD_INPUT && status != WS_NOT_FOUND))
        return status;

    ws_record_free(&build->record);
    ws_disk_remove(cache, request);
    ws_reason_set(&build->reason, WS_MISS_DISK, "the cached code does not load");
    return build_and_load(cache, request, may_compile, build, kernel);
}

/* A kernel that memory has no room to note is still a kernel, so that failure is passed over. */
static ws_status fetch(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                       ws_build *build, ws_kernel **kernel)
{
    ws_cache_count(&cache->stats.memory_misses);
    if (!cache->backend->compiler) {
        WS_TRY(ws_build_pipeline(cache, request, may_compile, build, kernel));
        if (!build->record.is_fleeting)
            ws_memory_add(cache, request, *kernel, &build->record);
        return WS_OK;
    }
    if (ws_language_facts_of(request->source.language)->is_compiled) {
        build->origin = WS_ORIGIN_BINARY;
        WS_TRY(load_binary(cache, &request->source, kernel));
        ws_memory_add(cache, request, *kernel, NULL);
        return WS_OK;
    }

    WS_TRY(load_source(cache, request, may_compile, build, kernel));
    if (!build->record.is_fleeting) {
        (*kernel)->recipe = ws_recipe_create(request, &build->record);
        ws_memory_add(cache, request, *kernel, &build->record);
    }
    return WS_OK;
}

ws_status ws_load(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                  uint64_t start, ws_load_report *report, ws_kernel **kernel)
{
    ws_build build = {0};
    uint64_t compile_nanoseconds = 0;
    ws_status status = WS_OK;

    *kernel = ws_memory_find(cache, request, &build.reason, &compile_nanoseconds);
    if (!*kernel) {
        /* A get does not wait for another thread's compile. */
        claim own = {.cache = cache, .key = request->key};
        if (may_compile) {
            take_claim(&own);
            *kernel = ws_memory_find(cache, request, &build.reason, &compile_nanoseconds);
        }
        if (!*kernel)
            status = fetch(cache, request, may_compile, &build, kernel);
        if (may_compile)
            give_up_claim(&own);
    }

    if (!build.origin)
        build.origin = WS_ORIGIN_MEMORY;
    if (build.record.head)
        compile_nanoseconds = build.record.head->compile_nanoseconds;
    if (status == WS_OK)
        status = ws_build_report(cache, &build, compile_nanoseconds, start, report);
    if (status != WS_OK) {
        ws_object_release(*kernel);
        *kernel = NULL;
    }
    ws_record_free(&build.record);
    return status;
}

ws_status ws_load_prepare(ws_kernel_cache *cache, const ws_kernel_source *source,
                          ws_request *request)
{
    *request = (ws_request){0};
    if (!cache->device)
        return ws_fail(WS_INVALID, "a cache that has no device can build a kernel but not load it");
    return ws_request_prepare(request, source, cache->backend, cache->device);
}

static ws_status prepare_and_load(ws_kernel_cache *cache, const ws_kernel_source *source,
                                  bool may_compile, ws_load_report *report, ws_kernel **kernel)
{
    uint64_t start = ws_now();
    ws_request request;
    ws_status status = ws_load_prepare(cache, source, &request);
    if (status == WS_OK)
        status = ws_load(cache, &request, may_compile, start, report, kernel);
    ws_request_free(&request);
    return status;
}

ws_status ws_kernel_cache_load(ws_kernel_cache *cache, const ws_kernel_source *source,
                               ws_load_report *report, ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(cache);
    WS_REQUIRE(source);
    return prepare_and_load(cache, source, true, report, kernel);
}

ws_status ws_kernel_cache_get(ws_kernel_cache *cache, const ws_kernel_source *source,
                              ws_load_report *report, ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(cache);
    WS_REQUIRE(source);
    return prepare_and_load(cache, source, false, report, kernel);
}

ws_status ws_kernel_load(ws_device *device, const ws_kernel_source *source, ws_load_report *report,
                         ws_kernel **kernel)
{
    WS_REQUIRE(kernel);
    *kernel = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(source);

    ws_kernel_cache *cache;
    WS_TRY(ws_kernel_cache_default(device, &cache));
    ws_status status = prepare_and_load(cache, source, true, report, kernel);
    ws_kernel_cache_release(cache);
    return status;
}
