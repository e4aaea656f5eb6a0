#include "base/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t ws_hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

ws_key ws_key_of(const void *data, size_t size)
{
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, data ? XXH3_128bits(data, size) : XXH3_128bits("", 0));

    ws_key key;
    memcpy(key.bytes, canonical.digest, sizeof key.bytes);
    return key;
}

void ws_key_add(ws_key *key, const void *data, size_t size)
{
    ws_key pair[2] = {*key, ws_key_of(data, size)};
    *key = ws_key_of(pair, sizeof pair);
}

bool ws_key_equal(ws_key a, ws_key b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}
