/* From a request to compiled code: from disk if it is there, and else by one compile. */
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sized.h"
#include "kernel/cache.h"
#include "kernel/headers.h"

enum { MOST_COMPILES = 3 };

typedef struct attempt {
    ws_compile_result result;
    ws_snapshot before;
    ws_snapshot after;
    uint64_t nanoseconds;
    bool is_settled;
} attempt;

void ws_build_count_compile(ws_kernel_cache *cache, ws_status status, uint64_t nanoseconds)
{
    ws_cache_lock();
    cache->stats.compiles++;
    cache->stats.compile_errors += status != WS_OK;
    cache->stats.compile_seconds += ws_seconds(nanoseconds);
    ws_cache_unlock();
}

static ws_status compile_once(ws_kernel_cache *cache, const ws_request *request, attempt *work)
{
    struct timespec began;
    clock_gettime(CLOCK_REALTIME, &began);
    uint64_t start = ws_now();
    ws_compile_request order = {.source = &request->source, .target = request->target};
    ws_status status = cache->backend->compiler->compile(&order, &work->result);
    work->nanoseconds = ws_now() - start;
    ws_build_count_compile(cache, status, work->nanoseconds);

    WS_TRY(status);
    WS_TRY(ws_snapshot_take(&work->after, &request->source, &work->result));
    work->is_settled = ws_snapshot_is_settled(&work->before, &work->after, began);
    return WS_OK;
}

/* If a header changed under the compiler, nobody can tell which text it read, so it runs again. */
static ws_status compile_until_settled(ws_kernel_cache *cache, const ws_request *request,
                                       attempt *work)
{
    WS_TRY(ws_snapshot_take(&work->before, &request->source, NULL));
    for (int count = 1;; count++) {
        WS_TRY(compile_once(cache, request, work));
        if (work->is_settled || count == MOST_COMPILES)
            return WS_OK;

        ws_compile_result_free(&work->result);
        ws_snapshot_free(&work->before);
        work->before = work->after;
        work->after = (ws_snapshot){0};
    }
}

ws_status ws_build_record(const ws_request *request, const ws_snapshot *snapshot,
                          ws_record_contents contents, ws_record *record)
{
    ws_text dependencies = {0};
    contents.dependencies = &dependencies;
    ws_status status = ws_snapshot_list(snapshot, &dependencies);
    if (status == WS_OK)
        status = ws_record_create(record, request, &contents);
    ws_text_free(&dependencies);
    return status;
}

void ws_build_mark_fleeting(const ws_request *request, bool is_settled, ws_record *record)
{
    record->is_fleeting = true;
    ws_log(WS_LOG_WARNING, "%s is not cached: %s", request->source.name,
           is_settled ? "not all the files that it depends on can be tracked"
                      : "its headers kept changing while it compiled");
}

static ws_status compile(ws_kernel_cache *cache, const ws_request *request, ws_key compiler,
                         ws_record *record)
{
    attempt work = {0};
    ws_status status = compile_until_settled(cache, request, &work);
    if (status == WS_OK) {
        ws_record_contents contents = {work.result.image.items, work.result.image.count,
                                       work.result.symbol.items, .compiler = compiler,
                                       .compile_nanoseconds = work.nanoseconds};
        status = ws_build_record(request, &work.after, contents, record);
    }
    if (status == WS_OK && work.result.log.count)
        ws_log(WS_LOG_WARNING, "%s", work.result.log.items);
    if (status == WS_OK && (!work.is_settled || work.after.is_partial))
        ws_build_mark_fleeting(request, work.is_settled, record);

    ws_compile_result_free(&work.result);
    ws_snapshot_free(&work.before);
    ws_snapshot_free(&work.after);
    return status;
}

void ws_build_count_miss(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason)
{
    if (!reason->kind)
        ws_disk_explain(cache, request, reason);
    ws_log(WS_LOG_INFO, "%s of %s missed the cache: %s", request->source.entry,
           request->source.name, reason->text);

    ws_cache_lock();
    cache->stats.disk_misses++;
    cache->stats.misses[reason->kind]++;
    memcpy(cache->stats.last_miss, reason->text, sizeof reason->text);
    ws_cache_unlock();
}

ws_status ws_build_fail_miss(const ws_request *request, const ws_reason *reason)
{
    return ws_fail(WS_NOT_FOUND, "%s of %s missed the cache: %s", request->source.entry,
                   request->source.name, reason->text);
}

static bool find_on_disk(ws_kernel_cache *cache, const ws_request *request, const ws_key *compiler,
                         ws_build *build)
{
    if (!ws_disk_find(cache, request, compiler, &build->record, &build->reason))
        return false;
    ws_cache_count(&cache->stats.disk_hits);
    build->origin = WS_ORIGIN_DISK;
    return true;
}

static ws_status compile_and_save(ws_kernel_cache *cache, const ws_request *request,
                                  ws_key compiler, ws_build *build)
{
    ws_build_count_miss(cache, request, &build->reason);
    WS_TRY(compile(cache, request, compiler, &build->record));
    build->origin = WS_ORIGIN_COMPILED;
    if (!build->record.is_fleeting && ws_disk_add(cache, request, &build->record) != WS_OK)
        ws_disk_warn(cache);
    return WS_OK;
}

/* Where there is no compiler, any compiler's code is better than none: `*known` is then NULL. */
static ws_status identify(const ws_kernel_cache *cache, ws_key *compiler, const ws_key **known)
{
    const ws_backend_table *backend = cache->backend;
    ws_status status = backend->compiler ? backend->compiler->identify(compiler) : WS_UNAVAILABLE;
    if (backend->modules.identify_driver) {
        backend->modules.identify_driver(cache->device->self, compiler);
        status = WS_OK;
    }

    *known = status == WS_OK ? compiler : NULL;
    if (!*known)
        *compiler = (ws_key){0};
    return status == WS_UNAVAILABLE ? WS_OK : status;
}

ws_status ws_build_code(ws_kernel_cache *cache, const ws_request *request, bool may_compile,
                        ws_build *build)
{
    ws_key compiler;
    const ws_key *known;
    WS_TRY(identify(cache, &compiler, &known));
    if (find_on_disk(cache, request, known, build))
        return WS_OK;

    if (!may_compile || !known) {
        const ws_kernel_source *source = &request->source;
        ws_build_count_miss(cache, request, &build->reason);
        if (may_compile && cache->backend->compiler->identify(&compiler) != WS_OK)
            return ws_fail(WS_UNAVAILABLE, "cannot compile %s (%s): %s", source->name,
                           build->reason.text, ws_last_error());
        return ws_build_fail_miss(request, &build->reason);
    }

    ws_store_lock *lock = ws_disk_lock(cache, request);
    ws_status status = find_on_disk(cache, request, known, build)
                           ? WS_OK
                           : compile_and_save(cache, request, compiler, build);
    ws_store_unlock(lock);
    return status;
}

ws_status ws_build_report(ws_kernel_cache *cache, const ws_build *build,
                          uint64_t compile_nanoseconds, uint64_t start, ws_load_report *report)
{
    uint64_t taken = ws_now() - start;
    ws_load_report ours = {.origin = build->origin, .seconds = ws_seconds(taken)};
    if (build->origin == WS_ORIGIN_COMPILED) {
        ours.miss = build->reason.kind;
        memcpy(ours.reason, build->reason.text, sizeof ours.reason);
    } else {
        ws_cache_lock();
        cache->stats.memory_hits += build->origin == WS_ORIGIN_MEMORY;
        cache->stats.seconds_saved += ws_seconds(WS_MAX(compile_nanoseconds, taken) - taken);
        ws_cache_unlock();
    }
    return report ? ws_sized_write(report, &ours) : WS_OK;
}

ws_status ws_build_without_compiling(ws_kernel_cache *cache, const ws_request *request,
                                     ws_record_contents contents, ws_record *record)
{
    const ws_key *known;
    WS_TRY(identify(cache, &contents.compiler, &known));

    ws_snapshot snapshot = {0};
    ws_status status = ws_snapshot_take(&snapshot, &request->source, NULL);
    if (status == WS_OK && snapshot.is_partial)
        status = ws_fail(WS_UNSUPPORTED, "only a compiler can tell which headers %s includes",
                         request->source.name);
    if (status == WS_OK)
        status = ws_build_record(request, &snapshot, contents, record);
    ws_snapshot_free(&snapshot);
    return status;
}
