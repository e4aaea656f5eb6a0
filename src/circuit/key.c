#include "circuit/key.h"

#include <string.h>

#include "base/hash.h"
#include "base/portable.h"

enum { BLOCK_WORDS = 2048 };

/* Hashes little-endian words a block at a time, so that it needs no allocation. */
typedef struct hasher {
    ws_key key;
    size_t count;
    uint32_t block[BLOCK_WORDS];
} hasher;

static void flush(hasher *state)
{
    ws_key_add(&state->key, state->block, state->count * sizeof *state->block);
    state->count = 0;
}

static void add(hasher *state, uint32_t word)
{
    state->block[state->count++] = ws_little_endian(word);
    if (state->count == BLOCK_WORDS)
        flush(state);
}

static void add_all(hasher *restrict state, const uint32_t *restrict words, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t size = WS_MIN(count - done, BLOCK_WORDS - state->count);
        for (size_t at = 0; at < size; at++)
            state->block[state->count + at] = ws_little_endian(words[done + at]);
        done += size;
        state->count += size;
        if (state->count == BLOCK_WORDS)
            flush(state);
    }
}

ws_key ws_digest_gates(const ws_circuit *circuit)
{
    hasher state = {0};
    add(&state, circuit->variables);
    add(&state, (uint32_t)circuit->gates.count);
    for (size_t at = 0; at < circuit->gates.count; at++)
        add(&state, ws_gate_word(circuit->gates.items[at]));
    add_all(&state, circuit->children.items, circuit->children.count);
    add_all(&state, circuit->roots.items, circuit->roots.count);
    flush(&state);
    return state.key;
}

uint64_t ws_shorten_key(ws_key key)
{
    uint64_t start = 0;
    for (size_t at = 0; at < sizeof start; at++)
        start = start << 8 | key.bytes[at];
    return start;
}

uint64_t ws_circuit_key(const ws_circuit *circuit)
{
    return circuit ? ws_shorten_key(circuit->digest) : 0;
}
