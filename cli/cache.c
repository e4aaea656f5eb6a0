/* `warmstart cache`: the folder of compiled kernels and whatever else the library keeps there. */
#include <inttypes.h>
#include <time.h>

#include "commands.h"

#define WHERE "The folder is $WARMSTART_CACHE_DIR, or else `warmstart` in the XDG cache folder."

typedef ws_status (*store_chore)(ws_store *store, ws_store_stats *stats);

static void print_stats_json(const ws_store *store, store_chore chore, const ws_store_stats *stats)
{
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "path", ws_store_path(store));
    cli_json_integer(&json, "entries", (int64_t)stats->entries);
    cli_json_integer(&json, "bytes", (int64_t)stats->bytes);
    cli_json_integer(&json, "max_bytes",
                     stats->max_bytes > INT64_MAX ? INT64_MAX : (int64_t)stats->max_bytes);
    if (chore == ws_store_verify)
        cli_json_integer(&json, "damaged_entries", (int64_t)stats->damaged_entries);
    if (chore != ws_store_get_stats) {
        cli_json_integer(&json, "removed_entries", (int64_t)stats->removed_entries);
        cli_json_integer(&json, "removed_bytes", (int64_t)stats->removed_bytes);
    }
    cli_json_end(&json);
}

static const char *entries_word(uint64_t count)
{
    return count == 1 ? "entry" : "entries";
}

static void print_stats_text(const ws_store *store, store_chore chore, const ws_store_stats *stats)
{
    if (chore == ws_store_verify && !stats->damaged_entries)
        printf("no entry is damaged\n");
    else if (chore != ws_store_get_stats)
        printf("removed %" PRIu64 " %s%s, %s\n", stats->removed_entries,
               chore == ws_store_verify ? "damaged " : "", entries_word(stats->removed_entries),
               cli_bytes_text(stats->removed_bytes).text);
    printf("%s: %" PRIu64 " %s, %s of at most %s\n", ws_store_path(store), stats->entries,
           entries_word(stats->entries), cli_bytes_text(stats->bytes).text,
           cli_bytes_text(stats->max_bytes).text);
}

static cli_result run_chore(const cli_arguments *arguments, store_chore chore)
{
    ws_store *store;
    CLI_CHECK(ws_store_open(NULL, &store));

    ws_store_stats stats = {.struct_size = sizeof stats};
    cli_result result = cli_check(chore(store, &stats));
    if (result == CLI_DONE && cli_has(arguments, OPTION(JSON)))
        print_stats_json(store, chore, &stats);
    else if (result == CLI_DONE)
        print_stats_text(store, chore, &stats);
    ws_store_release(store);

    if (result == CLI_DONE && stats.damaged_entries)
        return cli_fail("the cache held %" PRIu64 " damaged %s", stats.damaged_entries,
                        entries_word(stats.damaged_entries));
    return result;
}

static cli_result run_stats(const cli_arguments *arguments)
{
    return run_chore(arguments, ws_store_get_stats);
}

static cli_result run_verify(const cli_arguments *arguments)
{
    return run_chore(arguments, ws_store_verify);
}

static cli_result run_prune(const cli_arguments *arguments)
{
    return run_chore(arguments, ws_store_prune);
}

static cli_result run_clear(const cli_arguments *arguments)
{
    return run_chore(arguments, ws_store_clear);
}

/* `context` is the JSON writer, or NULL for text. */
static bool print_entry(void *context, const ws_store_entry *entry)
{
    const uint64_t nanoseconds_per_second = 1000000000;
    char key[2 * sizeof entry->key.bytes + 1];
    for (size_t at = 0; at < sizeof entry->key.bytes; at++)
        snprintf(key + 2 * at, 3, "%02x", entry->key.bytes[at]);

    char used[32] = "";
    time_t seconds = (time_t)(entry->used / nanoseconds_per_second);
    struct tm fields;
    if (gmtime_r(&seconds, &fields))
        strftime(used, sizeof used, "%Y-%m-%dT%H:%M:%SZ", &fields);

    cli_json *json = context;
    if (json) {
        cli_json_object(json, NULL);
        cli_json_string(json, "key", key);
        cli_json_string(json, "label", entry->label);
        cli_json_integer(json, "bytes", (int64_t)entry->bytes);
        cli_json_string(json, "used", used);
        cli_json_end(json);
        return true;
    }

    printf("%s  %s  %9s  ", key, used, cli_bytes_text(entry->bytes).text);
    for (const char *at = entry->label; *at; at++)
        putchar((unsigned char)*at < ' ' ? '?' : *at);
    putchar('\n');
    return true;
}

static cli_result run_list(const cli_arguments *arguments)
{
    ws_store *store;
    CLI_CHECK(ws_store_open(NULL, &store));

    cli_json writer = {.file = stdout};
    cli_json *json = cli_has(arguments, OPTION(JSON)) ? &writer : NULL;
    if (json) {
        cli_json_object(json, NULL);
        cli_json_string(json, "path", ws_store_path(store));
        cli_json_array(json, "entries");
    }
    cli_result result = cli_check(ws_store_list(store, NULL, 0, print_entry, json));
    if (json) {
        cli_json_end(json);
        cli_json_end(json);
    }
    ws_store_release(store);
    return result;
}

#define CACHE_COMMAND(word, what)                                                                  \
    const cli_command cli_cache_##word = {                                                         \
        .syntax = {.name = "cache " #word,                                                         \
                   .summary = (what),                                                              \
                   .details = WHERE,                                                               \
                   .options = CLI_OPTIONS(OPTION(JSON))},                                          \
        .run = run_##word,                                                                         \
    }

CACHE_COMMAND(stats, "Count the cache's entries and bytes");
CACHE_COMMAND(list, "List the cache's entries, the most recently used first");
CACHE_COMMAND(verify, "Check every entry; remove the damaged ones, and fail if there are any");
CACHE_COMMAND(prune, "Remove entries unused for 30 days or past $WARMSTART_CACHE_MAX_BYTES");
CACHE_COMMAND(clear, "Remove every entry, and no file of anyone else's");
