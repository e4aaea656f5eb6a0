/* The disk tier: records in stores.
 *
 * A store key is the start of the family's digest, most of the request's key, and a slot number.
 * The slots hold one request's code for several states of its headers and its compiler, so going
 * back to an earlier state is a hit. The family lets a miss find its nearest relative. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/sized.h"
#include "kernel/cache.h"

#define LABEL_START "kernel "

enum { FAMILY_BYTES = 4, SLOTS = 8, RELATIVES_COMPARED = 16, LABEL_BYTES = 256 };

static ws_key key_of_slot(const ws_request *request, unsigned slot)
{
    ws_key key = request->key;
    memcpy(key.bytes, request->parts[WS_PART_NAMES].bytes, FAMILY_BYTES);
    key.bytes[sizeof key.bytes - 1] = (uint8_t)slot;
    return key;
}

void ws_disk_warn(ws_kernel_cache *cache)
{
    ws_cache_lock();
    bool is_first = cache->stats.disk_errors++ == 0;
    ws_cache_unlock();
    ws_log(is_first ? WS_LOG_WARNING : WS_LOG_DEBUG,
           "the kernel cache goes on without the disk: %s", ws_last_error());
}

static ws_status open_store(ws_kernel_cache *cache, const ws_store_options *options,
                            ws_store **store)
{
    WS_TRY(ws_array_reserve(&cache->stores, 1));
    WS_TRY(ws_store_open(options, store));
    cache->stores.items[cache->stores.count++] = *store;
    return WS_OK;
}

static ws_status open_read_only(ws_kernel_cache *cache, const char *path)
{
    ws_store_options options = {
        .struct_size = sizeof options, .path = path, .flags = WS_STORE_READ_ONLY};
    ws_store *store;
    ws_status status = open_store(cache, &options, &store);
    if (status != WS_OK && status != WS_NO_MEMORY)
        ws_log(WS_LOG_WARNING, "a read-only kernel cache is left out: %s", ws_last_error());
    return status == WS_NO_MEMORY ? status : WS_OK;
}

static ws_status open_listed_in_environment(ws_kernel_cache *cache)
{
    const char *setting = getenv("WARMSTART_CACHE_READ_ONLY_DIRS");
    char *list = ws_copy_string(setting ? setting : "");
    ws_status status = list ? WS_OK : WS_NO_MEMORY;
    for (char *rest = list, *path; status == WS_OK && (path = strsep(&rest, ":"));)
        if (*path)
            status = open_read_only(cache, path);
    ws_free(list);
    return status;
}

static ws_status open_folder(ws_kernel_cache *cache, const ws_store_options *given)
{
    ws_store_options options;
    WS_TRY(ws_sized_read(&options, given));
    if (options.flags & WS_STORE_READ_ONLY) {
        ws_store *store;
        return open_store(cache, &options, &store);
    }

    ws_status status = open_store(cache, &options, &cache->folder);
    if (status == WS_OK || status == WS_NO_MEMORY)
        return status;
    ws_disk_warn(cache);
    return WS_OK;
}

ws_status ws_disk_open(ws_kernel_cache *cache, const ws_kernel_cache_options *options)
{
    if (!(options->flags & WS_KERNEL_CACHE_NO_DISK))
        WS_TRY(open_folder(cache, options->disk));
    if (!options->read_only_dirs && !options->read_only_dir_count)
        return open_listed_in_environment(cache);

    for (size_t at = 0; at < options->read_only_dir_count; at++) {
        const char *path = options->read_only_dirs ? options->read_only_dirs[at] : NULL;
        if (!path || !*path)
            return ws_fail(WS_INVALID, "read-only cache folder %zu is NULL or empty", at);
        WS_TRY(open_read_only(cache, path));
    }
    return WS_OK;
}

static bool is_current(const ws_record *record, const ws_request *request, const ws_key *compiler,
                       ws_reason *reason)
{
    if (ws_record_compare(record, request, reason) != 0)
        return false;
    if (compiler && !ws_key_equal(*compiler, record->head->compiler)) {
        ws_reason_set(reason, WS_MISS_COMPILER, "the compiler changed");
        return false;
    }
    return ws_dependencies_hold(record->dependencies, record->head->dependencies_size, reason);
}

/* The search for one request. Of the entries that it rejects, the newest explains the miss. */
typedef struct search {
    const ws_request *request;
    const ws_key *compiler;
    ws_reason reason;
    uint64_t newest;
} search;

static bool find_in_slot(ws_kernel_cache *cache, ws_store *store, unsigned slot, search *hunt,
                         ws_record *record)
{
    ws_status status = ws_record_read(record, store, key_of_slot(hunt->request, slot));
    if (status == WS_NOT_FOUND)
        return false;
    if (status != WS_OK) {
        if (status == WS_BAD_INPUT)
            ws_log(WS_LOG_INFO, "%s", ws_last_error());
        else
            ws_disk_warn(cache);
        ws_reason_set(&hunt->reason, WS_MISS_DISK, "the cached entry %s",
                      status == WS_BAD_INPUT ? "is damaged" : "cannot be read");
        hunt->newest = UINT64_MAX;
        return false;
    }

    ws_reason reason;
    if (is_current(record, hunt->request, hunt->compiler, &reason))
        return true;
    if (record->head->created >= hunt->newest) {
        hunt->newest = record->head->created;
        hunt->reason = reason;
    }
    ws_record_free(record);
    return false;
}

bool ws_disk_find(ws_kernel_cache *cache, const ws_request *request, const ws_key *compiler,
                  ws_record *record, ws_reason *reason)
{
    search hunt = {.request = request, .compiler = compiler};
    for (size_t at = 0; at < cache->stores.count; at++) {
        for (unsigned slot = 0; slot < SLOTS; slot++) {
            if (!find_in_slot(cache, cache->stores.items[at], slot, &hunt, record))
                continue;
            if (cache->stores.items[at] != cache->folder)
                ws_cache_count(&cache->stats.read_only_hits);
            return true;
        }
    }
    if (!reason->kind)
        *reason = hunt.reason;
    return false;
}

typedef struct comparison {
    ws_store *store;
    const ws_request *request;
    ws_reason *reason;
    size_t fewest_differences;
    size_t compared;
} comparison;

static bool compare_relative(void *context, const ws_store_entry *entry)
{
    comparison *best = context;
    ws_record record;
    if (ws_record_read(&record, best->store, entry->key) == WS_OK) {
        ws_reason reason;
        size_t differences = ws_record_compare(&record, best->request, &reason);
        if (differences && differences < best->fewest_differences) {
            best->fewest_differences = differences;
            *best->reason = reason;
        }
        ws_record_free(&record);
    }
    return ++best->compared < RELATIVES_COMPARED && best->fewest_differences > 1;
}

void ws_disk_explain(ws_kernel_cache *cache, const ws_request *request, ws_reason *reason)
{
    ws_reason_set(reason, WS_MISS_NEW, "not cached yet");
    comparison best = {.request = request, .reason = reason, .fewest_differences = SIZE_MAX};

    /* Through a read-only handle, so that looking does not count as a use. */
    for (size_t at = 0; at < cache->stores.count; at++) {
        ws_store_options options = {.struct_size = sizeof options,
                                    .path = ws_store_path(cache->stores.items[at]),
                                    .flags = WS_STORE_READ_ONLY};
        if (ws_store_open(&options, &best.store) == WS_OK)
            ws_store_list(best.store, request->parts[WS_PART_NAMES].bytes, FAMILY_BYTES,
                          compare_relative, &best);
        ws_store_release(best.store);
    }
}

ws_store_lock *ws_disk_lock(ws_kernel_cache *cache, const ws_request *request)
{
    ws_store_lock *lock = NULL;
    if (cache->folder &&
        ws_store_lock_key(cache->folder, key_of_slot(request, 0), cache->max_wait, &lock) != WS_OK)
        ws_log(WS_LOG_INFO, "compiling %s without its lock: %s", request->source.entry,
               ws_last_error());
    return lock;
}

static bool has_same_inputs(const ws_record *a, const ws_record *b)
{
    return ws_key_equal(a->head->compiler, b->head->compiler) &&
           a->head->dependencies_size == b->head->dependencies_size &&
           memcmp(a->dependencies, b->dependencies, a->head->dependencies_size) == 0;
}

/* The slot that this record supersedes, or a damaged one, or a free one, or the oldest. */
static unsigned choose_slot(ws_store *store, const ws_request *request, const ws_record *record)
{
    unsigned chosen = 0;
    uint64_t oldest = UINT64_MAX;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        ws_record held;
        ws_status status = ws_record_read(&held, store, key_of_slot(request, slot));
        bool replace = status == WS_OK ? has_same_inputs(&held, record) : status != WS_NOT_FOUND;
        uint64_t created = status == WS_OK ? held.head->created : 0;
        ws_record_free(&held);
        if (replace)
            return slot;
        if (created < oldest) {
            oldest = created;
            chosen = slot;
        }
    }
    return chosen;
}

ws_status ws_disk_add(ws_kernel_cache *cache, const ws_request *request, const ws_record *record)
{
    if (!cache->folder)
        return WS_OK;

    char label[LABEL_BYTES];
    snprintf(label, sizeof label, LABEL_START "%s from %s for %s", request->source.entry,
             request->source.name, request->target);
    ws_key key = key_of_slot(request, choose_slot(cache->folder, request, record));
    WS_TRY(ws_store_put(cache->folder, key, label, record->head, record->size));
    ws_cache_count(&cache->stats.disk_writes);
    return WS_OK;
}

ws_status ws_disk_remove(ws_kernel_cache *cache, const ws_request *request)
{
    bool any = false;
    for (unsigned slot = 0; cache->folder && slot < SLOTS; slot++) {
        ws_status status = ws_store_remove(cache->folder, key_of_slot(request, slot));
        if (status != WS_OK && status != WS_NOT_FOUND)
            return status;
        any |= status == WS_OK;
    }
    return any ? WS_OK
               : ws_fail(WS_NOT_FOUND, "%s of %s is not cached", request->source.entry,
                         request->source.name);
}

typedef struct removal {
    ws_store *store;
    ws_status status;
} removal;

static bool remove_if_kernel(void *context, const ws_store_entry *entry)
{
    removal *all = context;
    if (strncmp(entry->label, LABEL_START, strlen(LABEL_START)) == 0)
        all->status = ws_store_remove(all->store, entry->key);
    if (all->status == WS_NOT_FOUND)
        all->status = WS_OK;
    return all->status == WS_OK;
}

ws_status ws_disk_clear(ws_kernel_cache *cache)
{
    removal all = {.store = cache->folder};
    if (cache->folder)
        WS_TRY(ws_store_list(cache->folder, NULL, 0, remove_if_kernel, &all));
    return all.status;
}
