#include "circuit/lowering/stored.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"

enum { FORMAT_VERSION = 1 };
static const char MAGIC[] = "warmstart program";

/* Past this, waiting for another process costs more than lowering again would. */
static const uint64_t LONGEST_WAIT = 60 * WS_NANOSECONDS_PER_SECOND;

/* In the byte order of the machine. On another, the version does not match. */
typedef struct header {
    uint32_t version;
    uint32_t variables, used_variables, root_count, seed_count, slot_count;
    uint32_t level_count, forward_levels, instruction_count, has_gradients;
    uint64_t term_count;
    double roundings, root_roundings;
    ws_program_note note;
} header;

_Static_assert(sizeof(header) == 88, "the stored format has changed");

/* The fields that a header and a program have in common. */
#define COUNTS(from)                                                                               \
    .variables = (from).variables, .used_variables = (from).used_variables,                        \
    .root_count = (from).root_count, .seed_count = (from).seed_count,                              \
    .slot_count = (from).slot_count, .level_count = (from).level_count,                            \
    .forward_levels = (from).forward_levels, .instruction_count = (from).instruction_count,        \
    .has_gradients = (from).has_gradients, .term_count = (from).term_count,                        \
    .roundings = (from).roundings, .root_roundings = (from).root_roundings

ws_key ws_program_key(ws_key identity, ws_lowering how)
{
    const uint8_t choices[] = {FORMAT_VERSION, how.gradients, how.staged, how.keep_values,
                               how.few_rows};
    ws_key_add(&identity, MAGIC, sizeof MAGIC);
    ws_key_add(&identity, choices, sizeof choices);
    return identity;
}

static bool all_below(const void *values, size_t count, uint32_t bound)
{
    /* In blocks of a fixed size, so that the loop vectorises. */
    enum { BLOCK = 64 };
    const uint32_t *next = values;
    uint32_t outside = 0;
    for (; count >= BLOCK; count -= BLOCK, next += BLOCK)
        for (int at = 0; at < BLOCK; at++)
            outside |= next[at] >= bound;
    for (size_t at = 0; at < count; at++)
        outside |= next[at] >= bound;
    return !outside;
}

/* The checksum has vouched for the content. This makes sure that no kernel can leave its memory. */
static bool is_in_bounds(const ws_program *program)
{
    uint64_t inputs = WS_ID_FIRST_LITERAL + 2 * (uint64_t)program->variables + program->seed_count;
    bool has_seeds = program->has_gradients && program->root_count > 1;
    if (program->variables > WS_MAX_VARIABLES || !program->root_count ||
        program->seed_count != (has_seeds ? program->root_count : 0) ||
        program->slot_count < inputs || program->slot_count > inputs + program->instruction_count ||
        program->forward_levels > program->level_count ||
        ws_level_start(program, program->level_count) != program->instruction_count)
        return false;

    for (uint32_t level = 0; level < program->level_count; level++)
        if (program->level_ends[level] <= ws_level_start(program, level))
            return false;

    size_t count = program->instruction_count;
    return all_below(program->instructions, count * 2 * WS_MAX_TERMS, program->slot_count) &&
           all_below(program->targets, count, program->slot_count) &&
           all_below(program->root_slots, program->root_count, program->slot_count) &&
           all_below(program->adjoint_slots, ws_adjoint_count(program), program->slot_count);
}

/* A plan chooses its number format and its executor by these. */
static bool has_sane_figures(const ws_program *program)
{
    return program->used_variables <= program->variables && program->has_gradients <= 1 &&
           program->term_count <= (uint64_t)WS_MAX_TERMS * program->instruction_count &&
           program->roundings >= 0 && program->root_roundings >= 0;
}

bool ws_program_fetch(ws_store *store, ws_key key, ws_program *program, ws_program_note *note)
{
    void *data;
    size_t size;
    *program = (ws_program){0};
    if (ws_store_get(store, key, &data, &size) != WS_OK)
        return false;

    header found = {0};
    memcpy(&found, data, WS_MIN(size, sizeof found));
    *program = (ws_program){.memory = data, .free_memory = ws_store_free, COUNTS(found)};
    *note = found.note;
    if (found.version == FORMAT_VERSION &&
        size == WS_PROGRAM_HEADER_BYTES + ws_program_layout(program, sizeof(uint32_t)).size) {
        ws_program_place_arrays(program);
        if (has_sane_figures(program) && is_in_bounds(program))
            return true;
    }

    ws_log(WS_LOG_WARNING, "a lowered circuit in %s is malformed", ws_store_path(store));
    ws_program_free(program);
    return false;
}

void ws_program_keep(ws_store *store, ws_key key, ws_program *program, ws_program_note note)
{
    header start = {.version = FORMAT_VERSION, COUNTS(*program), .note = note};
    memcpy(program->memory, &start, sizeof start);

    char label[96];
    snprintf(label, sizeof label, "circuit of %u variables and %u instructions", program->variables,
             program->instruction_count);
    size_t size = WS_PROGRAM_HEADER_BYTES + ws_program_layout(program, sizeof(uint32_t)).size;
    if (ws_store_put(store, key, label, program->memory, size) != WS_OK)
        ws_log(WS_LOG_WARNING, "a lowered circuit is not kept: %s", ws_last_error());
}

ws_status ws_lower_once(const ws_circuit *circuit, ws_lowering how, ws_store *store,
                        ws_program *program, bool *from_store)
{
    *from_store = false;
    if (!store)
        return ws_lower(circuit, how, program);

    ws_key key = ws_program_key(ws_circuit_digest(circuit), how);
    ws_program_note note;
    ws_store_lock *lock = NULL;
    *from_store = ws_program_fetch(store, key, program, &note) ||
                  (ws_store_lock_key(store, key, LONGEST_WAIT, &lock) == WS_OK &&
                   ws_program_fetch(store, key, program, &note));

    ws_status status = *from_store ? WS_OK : ws_lower(circuit, how, program);
    if (!*from_store && status == WS_OK)
        ws_program_keep(store, key, program, (ws_program_note){0});
    ws_store_unlock(lock);
    return status;
}
