/* Keeping a store within its limits, and the calls that walk all of it. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/sized.h"
#include "store/store.h"

/* A writer that is stopped, in a debugger say, must not hold up the others for long. */
#define USAGE_TIMEOUT (5 * WS_NANOSECONDS_PER_SECOND)
#define LONGEST_WITHOUT_PRUNING (WS_NANOSECONDS_PER_SECOND * 60 * 60 * 24)

/* A write that prunes also frees this share of the entries, so that the next ones need not. */
enum { HEADROOM_SHARE = 16 };

/* The `usage` file. Writers add to it before they publish and only pruning lowers it, so it can be
 * too high, which prunes early, but not too low. */
typedef struct usage {
    uint64_t bytes;
    uint64_t pruned; /* When. */
    uint64_t checksum;
} usage;

typedef enum chore { COUNT, VERIFY, PRUNE, MAKE_ROOM, CLEAR } chore;

/* If the file cannot be had, it is left closed. Every write then prunes, which is slow but right.
 */
static void lock_usage(const ws_store *store, ws_held_file *file)
{
    char path[PATH_MAX];
    ws_store_file_path(store, "usage", path);
    (void)ws_store_lock_file(store, path, USAGE_TIMEOUT, file);
}

static bool read_usage(int descriptor, usage *total)
{
    return descriptor >= 0 &&
           ws_file_read_at(descriptor, total, sizeof *total, 0) == sizeof *total &&
           total->checksum == ws_hash(total, offsetof(usage, checksum));
}

static bool write_usage(int descriptor, uint64_t bytes, uint64_t pruned)
{
    usage total = {.bytes = bytes, .pruned = pruned};
    total.checksum = ws_hash(&total, offsetof(usage, checksum));
    return descriptor >= 0 && lseek(descriptor, 0, SEEK_SET) == 0 &&
           ws_file_write_all(descriptor, "the store's total", &total, sizeof total) == WS_OK;
}

static ws_status remove_entry(const ws_store *store, const ws_store_entry *entry,
                              ws_store_stats *stats)
{
    char path[PATH_MAX];
    ws_store_key_path(store, entry->key, ".blob", path);
    if (unlink(path) != 0 && errno != ENOENT && errno != ESTALE)
        return ws_fail_errno(errno, "cannot remove %s", path);

    stats->entries--;
    stats->bytes -= entry->bytes;
    stats->removed_entries++;
    stats->removed_bytes += entry->bytes;
    return WS_OK;
}

static ws_status remove_damaged(const ws_store *store, const ws_store_entries *entries,
                                ws_store_stats *stats)
{
    for (size_t at = 0; at < entries->count; at++) {
        ws_status status = ws_store_check_entry(store, entries->items[at].key);
        if (status == WS_OK || status == WS_NOT_FOUND)
            continue;
        if (status != WS_BAD_INPUT)
            return status;

        stats->damaged_entries++;
        if (!(store->flags & WS_STORE_READ_ONLY))
            WS_TRY(remove_entry(store, &entries->items[at], stats));
    }
    return WS_OK;
}

static ws_status remove_oldest(const ws_store *store, const ws_store_entries *entries, chore task,
                               ws_store_stats *stats)
{
    size_t regardless = task == CLEAR ? entries->count : 0;
    if (task == MAKE_ROOM && stats->bytes > store->max_bytes)
        regardless = entries->count / HEADROOM_SHARE;

    for (size_t removed = 0; removed < entries->count; removed++) {
        const ws_store_entry *oldest = &entries->items[entries->count - 1 - removed];
        if (removed >= regardless && stats->bytes <= store->max_bytes &&
            !ws_store_is_expired(store, oldest->used))
            break;
        WS_TRY(remove_entry(store, oldest, stats));
    }
    return WS_OK;
}

static ws_status do_chore(const ws_store *store, chore task, ws_store_stats *stats)
{
    ws_store_survey survey = {.tidy = task >= PRUNE};
    ws_status status = ws_store_take_survey(store, &survey);
    *stats = (ws_store_stats){
        .entries = survey.entries.count, .bytes = survey.bytes, .max_bytes = store->max_bytes};

    if (status == WS_OK && task == VERIFY)
        status = remove_damaged(store, &survey.entries, stats);
    if (status == WS_OK && task >= PRUNE)
        status = remove_oldest(store, &survey.entries, task, stats);
    ws_array_free(&survey.entries);
    return status;
}

static ws_status prune_and_record(const ws_store *store, chore task, int usage_file,
                                  ws_store_stats *stats)
{
    WS_TRY(do_chore(store, task, stats));
    write_usage(usage_file, stats->bytes, ws_store_now());
    return WS_OK;
}

/* False if the store must be walked: it is full, has not been for long, or its total is lost. */
static bool account_for(const ws_store *store, int usage_file, uint64_t bytes)
{
    usage total;
    return read_usage(usage_file, &total) &&
           write_usage(usage_file, total.bytes + bytes, total.pruned) &&
           total.bytes + bytes <= store->max_bytes &&
           ws_store_now() - total.pruned < WS_MIN(store->max_age, LONGEST_WITHOUT_PRUNING);
}

ws_status ws_store_publish(const ws_store *store, const char *part, const char *path,
                           uint64_t bytes)
{
    ws_held_file usage_file;
    lock_usage(store, &usage_file);
    bool within_limits = account_for(store, usage_file.descriptor, bytes);

    ws_status status = WS_OK;
    ws_store_stats stats;
    if (rename(part, path) != 0)
        status = ws_fail_errno(errno == ESTALE ? ENOENT : errno, "cannot publish %s", path);
    else if (!within_limits)
        status = prune_and_record(store, MAKE_ROOM, usage_file.descriptor, &stats);

    ws_held_file_close(&usage_file);
    return status;
}

static ws_status run_chore(const ws_store *store, chore task, ws_store_stats *stats)
{
    ws_store_stats ours = {0};
    if (stats)
        WS_TRY(ws_sized_write(stats, &ours));
    if (task >= PRUNE)
        WS_TRY(ws_store_check_writable(store));

    /* Locking would create the folder. */
    char folder[PATH_MAX];
    ws_store_file_path(store, "", folder);
    ws_held_file usage_file = {.descriptor = -1};
    if (task >= PRUNE && access(folder, F_OK) == 0)
        lock_usage(store, &usage_file);

    ws_status status = prune_and_record(store, task, usage_file.descriptor, &ours);
    ws_held_file_close(&usage_file);
    return status == WS_OK && stats ? ws_sized_write(stats, &ours) : status;
}

ws_status ws_store_get_stats(ws_store *store, ws_store_stats *stats)
{
    WS_REQUIRE(store);
    WS_REQUIRE(stats);
    return run_chore(store, COUNT, stats);
}

ws_status ws_store_verify(ws_store *store, ws_store_stats *stats)
{
    WS_REQUIRE(store);
    return run_chore(store, VERIFY, stats);
}

ws_status ws_store_prune(ws_store *store, ws_store_stats *stats)
{
    WS_REQUIRE(store);
    return run_chore(store, PRUNE, stats);
}

ws_status ws_store_clear(ws_store *store, ws_store_stats *stats)
{
    WS_REQUIRE(store);
    return run_chore(store, CLEAR, stats);
}
