/* Opening a store: its options, and their defaults from the environment. */
#include "store/store.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sized.h"
#include "base/text.h"

#define DEFAULT_MAX_BYTES (1ULL << 30)
#define DEFAULT_MAX_AGE (WS_NANOSECONDS_PER_SECOND * 60 * 60 * 24 * 30)

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A number, which K, M, G or T multiplies by a power of 1024. */
static bool parse_bytes(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    if (!isdigit((unsigned char)*text))
        return false;

    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    *bytes = number << shift;
    return errno == 0 && end[unit != NULL] == '\0' && number <= UINT64_MAX >> shift;
}

static ws_status default_max_bytes(uint64_t *bytes)
{
    const char *text = setting("WARMSTART_CACHE_MAX_BYTES");
    *bytes = DEFAULT_MAX_BYTES;
    if (text && !parse_bytes(text, bytes))
        return ws_fail(WS_INVALID,
                       "WARMSTART_CACHE_MAX_BYTES is \"%s\", not a size such as 500000 or 2G",
                       text);
    return WS_OK;
}

/* The path is made absolute, so that the program may change its working folder later. */
static ws_status choose_path(const char *given, ws_text *path)
{
    const char *base = given && *given ? given : setting("WARMSTART_CACHE_DIR");
    const char *rest = "";
    const char *xdg = setting("XDG_CACHE_HOME");
    if (!base && xdg && *xdg == '/') {
        base = xdg;
        rest = "/warmstart";
    } else if (!base) {
        base = setting("HOME");
        rest = "/.cache/warmstart";
    }
    if (!base)
        return ws_fail(WS_UNAVAILABLE, "there is no cache folder: set WARMSTART_CACHE_DIR or HOME");

    if (*base != '/') {
        char here[PATH_MAX];
        if (!getcwd(here, sizeof here))
            return ws_fail_errno(errno, "cannot tell where the cache folder %s is", base);
        ws_text_print(path, "%s/", here);
    }
    WS_TRY(ws_text_print(path, "%s%s", base, rest));
    if (path->count > PATH_MAX - WS_STORE_NAME_ROOM)
        return ws_fail(WS_OVER_LIMIT, "the cache folder's path has %zu bytes; the limit is %d",
                       path->count, PATH_MAX - WS_STORE_NAME_ROOM);
    return WS_OK;
}

static void destroy(ws_object *object)
{
    ws_store *store = (ws_store *)object;
    ws_free(store->path);
    ws_free(store);
}

/* Modes that were set before are never widened, so such a folder would ship unreadable. */
static void warn_if_private(const ws_store *store)
{
    char inner[PATH_MAX];
    struct stat facts;
    ws_store_file_path(store, "", inner);
    if (stat(inner, &facts) == 0 && !(facts.st_mode & (S_IXGRP | S_IXOTH)))
        ws_log(WS_LOG_WARNING,
               "other users cannot read %s, which was made private: use a new folder", store->path);
}

static ws_status configure(ws_store *store, const ws_store_options *options)
{
    if (options->flags & ~(uint32_t)(WS_STORE_READ_ONLY | WS_STORE_PUBLIC))
        return ws_fail(WS_INVALID, "0x%x is not a set of WS_STORE_ flags", options->flags);
    store->flags = options->flags;
    store->max_age = options->max_age ? options->max_age : DEFAULT_MAX_AGE;
    store->max_bytes = options->max_bytes;
    if (store->flags & WS_STORE_READ_ONLY) {
        store->max_age = WS_FOREVER;
        store->max_bytes = UINT64_MAX;
    }
    if (!store->max_bytes)
        WS_TRY(default_max_bytes(&store->max_bytes));

    ws_text path = {0};
    ws_status status = choose_path(options->path, &path);
    store->path = path.items;
    WS_TRY(status);
    if (store->flags & WS_STORE_PUBLIC)
        warn_if_private(store);
    return ws_store_check_folder(store);
}

ws_status ws_store_open(const ws_store_options *options, ws_store **store)
{
    WS_REQUIRE(store);
    *store = NULL;
    ws_store_options ours;
    WS_TRY(ws_sized_read(&ours, options));

    ws_store *opened = ws_allocate(1, sizeof *opened);
    if (!opened)
        return WS_NO_MEMORY;
    ws_object_init(&opened->object, destroy);

    ws_status status = configure(opened, &ours);
    if (status == WS_OK)
        *store = opened;
    else
        destroy(&opened->object);
    return status;
}

ws_store *ws_store_retain(ws_store *store)
{
    return ws_object_retain(store);
}

void ws_store_release(ws_store *store)
{
    ws_object_release(store);
}

const char *ws_store_path(const ws_store *store)
{
    return store ? store->path : NULL;
}
