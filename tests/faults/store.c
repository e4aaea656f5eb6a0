/* The store: entries are added, replaced, listed, pushed out and removed. */
#include "faults/scenario.h"

enum { ENTRY_BYTES = 1000, MAX_BYTES = 3500, KEYS = 4, VERSIONS = 2 };

static ws_key key_of(int number)
{
    return ws_key_of(&number, sizeof number);
}

static void fill(char *data, int number, int version)
{
    uint64_t random = (uint64_t)(number * VERSIONS + version) << 32;
    for (size_t at = 0; at < ENTRY_BYTES; at++)
        data[at] = (char)test_random(&random);
}

static ws_status put(ws_store *store, int number, int version)
{
    char data[ENTRY_BYTES];
    fill(data, number, version);
    return ws_store_put(store, key_of(number), "label", data, sizeof data);
}

/* Gives the version that the entry holds, or -1 for a miss. */
static int get(ws_store *store, int number)
{
    void *data;
    size_t size;
    if (ws_store_get(store, key_of(number), &data, &size) != WS_OK)
        return -1;

    int version = -1;
    for (int candidate = 0; candidate < VERSIONS; candidate++) {
        char wanted[ENTRY_BYTES];
        fill(wanted, number, candidate);
        if (size == ENTRY_BYTES && memcmp(data, wanted, size) == 0)
            version = candidate;
    }
    ws_store_free(data);
    EXPECT(version >= 0);
    return version;
}

static bool count_entry(void *count, const ws_store_entry *entry)
{
    EXPECT(strcmp(entry->label, "label") == 0 || may_have_failed());
    ++*(size_t *)count;
    return true;
}

static ws_status list(ws_store *store, size_t *count)
{
    *count = 0;
    return ws_store_list(store, NULL, 0, count_entry, count);
}

static ws_status run(void)
{
    OWNED(store) store = NULL;
    STEP(open_store(MAX_BYTES, &store));
    for (int number = 0; number < KEYS; number++)
        note_read(get(store, number) >= 0);

    ws_store_lock *lock;
    STEP(ws_store_lock_key(store, key_of(0), WS_FOREVER, &lock));
    ws_store_unlock(lock);

    STEP(put(store, 0, 0));
    STEP(ws_store_clear(store, NULL));
    for (int number = 0; number < KEYS; number++)
        STEP(put(store, number, 0));
    STEP(put(store, KEYS - 1, 1));
    int version = get(store, KEYS - 1);
    EXPECT(version == 1 || (version < 0 && may_have_failed()));

    size_t count;
    ws_store_stats stats = {.struct_size = sizeof stats};
    STEP(ws_store_prune(store, NULL));
    STEP(ws_store_remove(store, key_of(KEYS - 1)));
    STEP(list(store, &count));
    STEP(ws_store_verify(store, &stats));
    EXPECT(count == stats.entries && stats.damaged_entries == 0);
    EXPECT(count == 1 || count == 2);
    return WS_OK;
}

const scenario store_scenario = {"store", run, .needs_no_device = true};
