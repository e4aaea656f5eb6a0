/* A key for a circuit's file, from its bytes alone. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/portable.h"
#include "base/sized.h"
#include "circuit/formats/reader.h"
#include "circuit/key.h"

/* Raise this when a reader makes another circuit of the same bytes, so that caches miss. */
enum { READERS_REVISION = 1 };

static ws_status add_file(const char *path, ws_key *key)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode))
        return ws_fail(WS_INVALID, "%s has no file key: it is a pipe or a device", path);

    int descriptor = ws_file_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return ws_fail_errno(errno, "cannot open %s", path);
    ws_status status = ws_file_add_to_key(descriptor, path, key);
    close(descriptor);
    return status;
}

static ws_status add_vtree(const char *circuit_path, ws_key *key)
{
    ws_text path = {0};
    ws_status status = ws_find_vtree_beside(circuit_path, &path);
    if (status == WS_OK && path.count > 0)
        status = add_file(path.items, key);
    ws_text_free(&path);
    return status;
}

ws_status ws_circuit_file_key(const char *path, const ws_circuit_options *options, uint64_t *key)
{
    WS_REQUIRE(path);
    WS_REQUIRE(key);
    ws_circuit_options settings;
    WS_TRY(ws_sized_read(&settings, options));
    if (strcmp(path, "-") == 0)
        return ws_fail(WS_INVALID, "standard input has no file key: it can be read only once");

    /* A stated count overrides both the least one and the vtree's. */
    uint32_t counts[] = {ws_little_endian(READERS_REVISION), ws_little_endian(settings.variables),
                         ws_little_endian(settings.variables ? 0 : settings.min_variables)};
    ws_key whole = ws_key_of(counts, sizeof counts);
    WS_TRY(add_file(path, &whole));
    if (!settings.variables)
        WS_TRY(add_vtree(path, &whole));

    *key = ws_shorten_key(whole);
    return WS_OK;
}
