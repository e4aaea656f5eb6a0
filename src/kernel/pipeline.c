/* From a request to a kernel, where the device's driver does the compiling. The disk keeps what the
 * driver gives, which spares it most of that work the next time. */
#include "base/clock.h"
#include "base/log.h"
#include "kernel/cache.h"
#include "kernel/headers.h"
#include "kernel/kernel.h"

typedef struct attempt {
    ws_pipeline_build pipeline;
    ws_snapshot before;
    ws_snapshot after;
    ws_key driver;
    uint64_t nanoseconds;
    bool is_settled;
} attempt;

static ws_status run_driver(ws_kernel_cache *cache, const ws_request *request, attempt *work,
                            ws_kernel **kernel)
{
    WS_TRY(ws_snapshot_take(&work->before, &request->source, NULL));
    struct timespec began;
    clock_gettime(CLOCK_REALTIME, &began);
    uint64_t start = ws_now();
    ws_status status = ws_kernel_from_pipeline(cache->device, &work->pipeline, kernel);
    work->nanoseconds = ws_now() - start;
    if (status != WS_OK || !work->pipeline.used_saved)
        ws_build_count_compile(cache, status, work->nanoseconds);

    WS_TRY(status);
    WS_TRY(ws_snapshot_take(&work->after, &request->source, NULL));
    work->is_settled = ws_snapshot_is_settled(&work->before, &work->after, began);
    return WS_OK;
}

static ws_status keep_compiled(ws_kernel_cache *cache, const ws_request *request,
                               const attempt *work, ws_build *build)
{
    const ws_text *to_save = &work->pipeline.to_save;
    if (work->pipeline.saved)
        ws_reason_set(&build->reason, WS_MISS_DISK, "the driver refused the cached pipeline");
    else if (!to_save->count)
        ws_reason_set(&build->reason, WS_MISS_NEW, "%s gives no compiled code to keep on disk",
                      cache->device->info.name);
    ws_build_count_miss(cache, request, &build->reason);
    build->origin = WS_ORIGIN_COMPILED;
    if (work->pipeline.log.count)
        ws_log(WS_LOG_WARNING, "%s", work->pipeline.log.items);

    ws_record_free(&build->record);
    ws_record_contents contents = {to_save->items, to_save->count, request->source.entry,
                                   .compiler = work->driver,
                                   .compile_nanoseconds = work->nanoseconds};
    WS_TRY(ws_build_record(request, &work->after, contents, &build->record));
    if (!work->is_settled || work->after.is_partial)
        ws_build_mark_fleeting(request, work->is_settled, &build->record);
    else if (to_save->count && ws_disk_add(cache, request, &build->record) != WS_OK)
        ws_disk_warn(cache);
    return WS_OK;
}

static ws_status make(ws_kernel_cache *cache, const ws_request *request, attempt *work,
                      ws_build *build, ws_kernel **kernel)
{
    work->pipeline.source = &request->source;
    if (build->record.head) {
        work->pipeline.saved = build->record.image;
        work->pipeline.saved_size = build->record.head->image_size;
    }

    WS_TRY(run_driver(cache, request, work, kernel));
    if (!work->pipeline.used_saved)
        return keep_compiled(cache, request, work, build);

    ws_cache_count(&cache->stats.disk_hits);
    build->origin = WS_ORIGIN_DISK;
    return WS_OK;
}

ws_status ws_build_pipeline(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                            ws_build *build, ws_kernel **kernel)
{
    attempt work = {0};
    ws_store_lock *lock = NULL;
    if (cache->backend->modules.identify_driver) {
        cache->backend->modules.identify_driver(cache->device->self, &work.driver);
        if (!ws_disk_find(cache, request, &work.driver, &build->record, &build->reason) &&
            may_compile) {
            lock = ws_disk_lock(cache, request);
            ws_disk_find(cache, request, &work.driver, &build->record, &build->reason);
        }
    }
    if (!build->record.head && !may_compile) {
        ws_build_count_miss(cache, request, &build->reason);
        return ws_build_fail_miss(request, &build->reason);
    }

    ws_status status = make(cache, request, &work, build, kernel);
    ws_store_unlock(lock);
    ws_text_free(&work.pipeline.to_save);
    ws_text_free(&work.pipeline.log);
    ws_snapshot_free(&work.before);
    ws_snapshot_free(&work.after);
    return status;
}
