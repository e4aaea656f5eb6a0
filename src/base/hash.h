/* Digests of content, and hashes for the map. */
#ifndef WS_BASE_HASH_H
#define WS_BASE_HASH_H

#include <warmstart/base.h>

/* Spreads every bit over the whole word, one to one. */
static inline uint64_t ws_mix(uint64_t value)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 32)) * golden_ratio;
    value = (value ^ (value >> 29)) * golden_ratio;
    return value ^ (value >> 32);
}

uint64_t ws_hash(const void *data, size_t size);

/* Folds one more field into a key. Fields stay apart: "ab", "c" differs from "a", "bc". */
void ws_key_add(ws_key *key, const void *data, size_t size);

bool ws_key_equal(ws_key a, ws_key b);

#endif
