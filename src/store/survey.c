/* Walking a store's folder. A file is the store's own only if its name and place are exactly so. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/store.h"

enum { ALL_SHARDS = 256, PART_DIGITS = 16 };

static const char hexadecimal[] = "0123456789abcdef";

/* Gives what follows the key in a file's name, or NULL if the name does not start with one. */
static const char *parse_key(const char *name, ws_key *key)
{
    if (strspn(name, hexadecimal) != WS_STORE_KEY_DIGITS)
        return NULL;
    for (size_t at = 0; at < sizeof key->bytes; at++) {
        ptrdiff_t high = strchr(hexadecimal, name[2 * at]) - hexadecimal;
        ptrdiff_t low = strchr(hexadecimal, name[2 * at + 1]) - hexadecimal;
        key->bytes[at] = (uint8_t)(high << 4 | low);
    }
    return name + WS_STORE_KEY_DIGITS;
}

static bool is_temporary(const char *ending)
{
    return strcmp(ending, ".lock") == 0 ||
           (ending[0] == '.' && strspn(ending + 1, hexadecimal) == PART_DIGITS &&
            strcmp(ending + 1 + PART_DIGITS, ".part") == 0);
}

static ws_status visit_file(const ws_store *store, ws_store_survey *survey, DIR *folder,
                            unsigned shard, const char *name)
{
    ws_key key;
    const char *ending = parse_key(name, &key);
    if (!ending || key.bytes[0] != shard ||
        (survey->prefix_size && memcmp(key.bytes, survey->prefix, survey->prefix_size) != 0))
        return WS_OK;

    if (survey->tidy && is_temporary(ending)) {
        char path[PATH_MAX];
        ws_store_key_path(store, key, ending, path);
        ws_store_remove_if_abandoned(path);
    }

    struct stat facts;
    if (strcmp(ending, ".blob") != 0)
        return WS_OK;
    if (fstatat(dirfd(folder), name, &facts, 0) != 0)
        return ws_file_is_absent(errno) || errno == ELOOP
                   ? WS_OK
                   : ws_fail_errno(errno, "cannot look at %s in %s", name, store->path);
    if (!S_ISREG(facts.st_mode))
        return WS_OK;

    ws_store_entry entry = {key, "", (uint64_t)facts.st_size, ws_store_last_use(&facts)};
    survey->bytes += entry.bytes;
    return ws_array_push(&survey->entries, entry);
}

static ws_status check_listing(const char *path)
{
    return !errno || ws_file_is_absent(errno) ? WS_OK
                                              : ws_fail_errno(errno, "cannot list %s", path);
}

/* Visits the folder of one shard, or with ALL_SHARDS, each that there is. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes one folder deep. */
static ws_status visit_folder(const ws_store *store, ws_store_survey *survey, unsigned shard)
{
    char name[3] = "";
    char path[PATH_MAX];
    if (shard != ALL_SHARDS)
        snprintf(name, sizeof name, "%02x", shard & 0xff);
    ws_store_file_path(store, name, path);
    DIR *folder = opendir(path);
    if (!folder)
        return check_listing(path);

    ws_status status = WS_OK;
    while (status == WS_OK) {
        errno = 0;
        const struct dirent *file = readdir(folder);
        if (!file) {
            status = check_listing(path);
            break;
        }

        const char *found = file->d_name;
        if (shard != ALL_SHARDS)
            status = visit_file(store, survey, folder, shard, found);
        else if (strspn(found, hexadecimal) == 2 && !found[2])
            status = visit_folder(store, survey, (unsigned)strtoul(found, NULL, 16));
    }
    closedir(folder);
    return status;
}

static int most_recent_first(const void *left, const void *right)
{
    const ws_store_entry *a = left, *b = right;
    if (a->used != b->used)
        return a->used > b->used ? -1 : 1;
    return memcmp(&a->key, &b->key, sizeof a->key);
}

ws_status ws_store_take_survey(const ws_store *store, ws_store_survey *survey)
{
    WS_TRY(visit_folder(store, survey, survey->prefix_size ? survey->prefix[0] : ALL_SHARDS));

    if (survey->entries.count)
        qsort(survey->entries.items, survey->entries.count, sizeof(ws_store_entry),
              most_recent_first);
    return WS_OK;
}

ws_status ws_store_list(ws_store *store, const void *prefix, size_t prefix_size,
                        ws_store_visitor visit, void *context)
{
    WS_REQUIRE(store);
    WS_REQUIRE(visit);
    if (prefix_size)
        WS_REQUIRE(prefix);
    if (prefix_size > sizeof(ws_key))
        return ws_fail(WS_INVALID, "a prefix of %zu bytes is longer than a key", prefix_size);

    ws_store_survey survey = {.prefix = prefix, .prefix_size = prefix_size};
    ws_status status = ws_store_take_survey(store, &survey);
    for (size_t at = 0; status == WS_OK && at < survey.entries.count; at++) {
        char label[WS_STORE_LABEL_BYTES];
        ws_store_entry entry = survey.entries.items[at];
        ws_store_read_label(store, entry.key, label);
        entry.label = label;
        if (!visit(context, &entry))
            break;
    }
    ws_array_free(&survey.entries);
    return status;
}
