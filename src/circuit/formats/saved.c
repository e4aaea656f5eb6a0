#include "circuit/formats/saved.h"

#include <string.h>

#include "base/hash.h"
#include "base/portable.h"
#include "base/replace.h"
#include "circuit/builder.h"
#include "circuit/circuit.h"

/* The line endings show a file that was copied as text. */
static const char magic[] = "\x89WSC\r\n\x1a\n";

enum {
    FORMAT_VERSION = 1,
    FLAG_VARIABLES_GUESSED = 1,
    MAGIC_BYTES = sizeof magic - 1,
    NAME_BYTES = 4, /* The part of the magic before the line endings. */
    WORD_BYTES = sizeof(uint32_t),
    READ_BYTES = 1 << 16
};

/* The words that follow the magic. Only the first has the same place in every version. */
enum {
    VERSION,
    FLAGS,
    VARIABLES,
    GATES,
    EDGES,
    ROOTS,
    SOURCE_NODES,
    SOURCE_EDGES,
    SOURCE_LEVELS,
    SOURCE_ROOT,
    HEADER_WORDS,
    HEADER_BYTES = MAGIC_BYTES + HEADER_WORDS * WORD_BYTES
};

static size_t file_size(size_t gates, size_t edges, size_t roots)
{
    return HEADER_BYTES + (gates + edges + roots) * WORD_BYTES + sizeof(ws_key);
}

static uint8_t *put_words(uint8_t *target, const uint32_t *words, size_t count)
{
    for (size_t at = 0; at < count; at++, target += WORD_BYTES)
        memcpy(target, &(uint32_t){ws_little_endian(words[at])}, WORD_BYTES);
    return target;
}

static void encode(const ws_circuit *circuit, uint8_t *start)
{
    const uint32_t header[HEADER_WORDS] = {
        [VERSION] = FORMAT_VERSION,
        [FLAGS] = circuit->variables_guessed ? FLAG_VARIABLES_GUESSED : 0,
        [VARIABLES] = circuit->variables,
        [GATES] = (uint32_t)circuit->gates.count,
        [EDGES] = (uint32_t)circuit->children.count,
        [ROOTS] = (uint32_t)circuit->roots.count,
        [SOURCE_NODES] = circuit->source_nodes,
        [SOURCE_EDGES] = circuit->source_edges,
        [SOURCE_LEVELS] = circuit->source_levels,
        [SOURCE_ROOT] = circuit->source_root,
    };
    memcpy(start, magic, MAGIC_BYTES);
    uint8_t *end = put_words(start + MAGIC_BYTES, header, HEADER_WORDS);
    for (size_t index = 0; index < circuit->gates.count; index++)
        end = put_words(end, &(uint32_t){ws_gate_word(circuit->gates.items[index])}, 1);
    end = put_words(end, circuit->children.items, circuit->children.count);
    end = put_words(end, circuit->roots.items, circuit->roots.count);

    ws_key checksum = ws_key_of(start, (size_t)(end - start));
    memcpy(end, checksum.bytes, sizeof checksum);
}

ws_status ws_circuit_serialize(const ws_circuit *circuit, void *data, size_t capacity, size_t *size)
{
    WS_REQUIRE(circuit);
    WS_REQUIRE(size);
    size_t needed = file_size(circuit->gates.count, circuit->children.count, circuit->roots.count);
    if (data && capacity < needed)
        return ws_fail(WS_INVALID, "the saved circuit takes %zu bytes, but `capacity` is %zu",
                       needed, capacity);

    if (data)
        encode(circuit, data);
    *size = needed;
    return WS_OK;
}

ws_status ws_circuit_save(const ws_circuit *circuit, const char *path)
{
    WS_REQUIRE(circuit);
    WS_REQUIRE(path);
    size_t size = file_size(circuit->gates.count, circuit->children.count, circuit->roots.count);
    uint8_t *data = ws_allocate(size, 1);
    if (!data)
        return WS_NO_MEMORY;

    encode(circuit, data);
    ws_status status = ws_file_replace(path, data, size);
    ws_free(data);
    return status;
}

typedef struct decoder {
    ws_byte_input *input;
    ws_builder *builder;
    WS_ARRAY(uint8_t) bytes;
    uint32_t header[HEADER_WORDS];
    uint32_t first_gate;
    ws_u32_array gates;    /* The builder's gate for each one read so far. */
    ws_u32_array operands; /* One gate's children, and in the end the roots. */
} decoder;

/* Counts from the end of the magic. */
static uint32_t word_at(const decoder *state, size_t index)
{
    uint32_t word;
    memcpy(&word, state->bytes.items + MAGIC_BYTES + index * WORD_BYTES, sizeof word);
    return ws_little_endian(word);
}

/* Stops early at the end of the input. Memory follows what arrives, not what a header claims. */
static ws_status read_up_to(decoder *state, size_t total)
{
    for (size_t size = 1; size > 0 && state->bytes.count < total; state->bytes.count += size) {
        size_t wanted = WS_MIN(total - state->bytes.count, READ_BYTES);
        WS_TRY(ws_array_reserve(&state->bytes, wanted));
        WS_TRY(ws_input_read(state->input, state->bytes.items + state->bytes.count, wanted, &size));
    }
    return WS_OK;
}

static ws_status read_header(decoder *state)
{
    WS_TRY(read_up_to(state, HEADER_BYTES));
    size_t size = state->bytes.count;
    if (memcmp(state->bytes.items, magic, WS_MIN(size, NAME_BYTES)) != 0)
        return ws_fail(WS_BAD_INPUT, "not a circuit: this is binary data of another kind");
    if (memcmp(state->bytes.items, magic, WS_MIN(size, MAGIC_BYTES)) != 0)
        return ws_fail(WS_BAD_INPUT, "the saved circuit is damaged: its line endings were "
                                     "converted; copy it as a binary file");

    if (size >= MAGIC_BYTES + WORD_BYTES && word_at(state, VERSION) > FORMAT_VERSION)
        return ws_fail(WS_UNSUPPORTED,
                       "the circuit is saved in version %u of the format, and warmstart %s reads "
                       "up to version %d; use a newer warmstart",
                       word_at(state, VERSION), ws_version(), FORMAT_VERSION);
    if (size < HEADER_BYTES)
        return ws_fail(WS_BAD_INPUT, "the saved circuit is cut short: it ends after %zu bytes",
                       size);

    for (size_t index = 0; index < HEADER_WORDS; index++)
        state->header[index] = word_at(state, index);
    return WS_OK;
}

static ws_status check_header(const uint32_t *header)
{
    static const struct {
        const char *what;
        uint32_t limit;
    } counts[] = {[VARIABLES] = {"variables", WS_MAX_VARIABLES},
                  [GATES] = {"gates", WS_MAX_GATES},
                  [EDGES] = {"edges", WS_MAX_EDGES},
                  [ROOTS] = {"roots", WS_MAX_ROOTS}};

    if (header[VERSION] == 0 || header[FLAGS] > FLAG_VARIABLES_GUESSED || header[ROOTS] == 0)
        return ws_fail(WS_BAD_INPUT,
                       "the saved circuit is damaged: it claims version %u, flags %#x and %u roots",
                       header[VERSION], header[FLAGS], header[ROOTS]);
    for (int field = VARIABLES; field <= ROOTS; field++)
        if (header[field] > counts[field].limit)
            return ws_fail(WS_OVER_LIMIT, "the saved circuit claims %u %s, past the limit of %u",
                           header[field], counts[field].what, counts[field].limit);
    return WS_OK;
}

static ws_status read_body(decoder *state)
{
    size_t size = file_size(state->header[GATES], state->header[EDGES], state->header[ROOTS]);
    WS_TRY(read_up_to(state, size + 1));
    if (state->bytes.count < size)
        return ws_fail(WS_BAD_INPUT, "the saved circuit is cut short: it has %zu of its %zu bytes",
                       state->bytes.count, size);
    if (state->bytes.count > size)
        return ws_fail(WS_BAD_INPUT, "the saved circuit is damaged: more follows its %zu bytes",
                       size);

    ws_key checksum = ws_key_of(state->bytes.items, size - sizeof checksum);
    if (memcmp(checksum.bytes, state->bytes.items + size - sizeof checksum, sizeof checksum) != 0)
        return ws_fail(WS_BAD_INPUT, "the saved circuit is damaged: its checksum does not match");
    return WS_OK;
}

static ws_status read_operands(decoder *state, size_t first_word, uint32_t count)
{
    state->operands.count = 0;
    WS_TRY(ws_array_reserve(&state->operands, count));
    for (uint32_t at = 0; at < count; at++) {
        uint32_t node = word_at(state, first_word + at);
        ws_gate gate;
        if (node < WS_ID_FIRST_LITERAL)
            gate = ws_builder_constant(state->builder, node == WS_ID_TRUE);
        else if (node < state->first_gate)
            gate = ws_builder_literal(state->builder, ws_id_literal(node));
        else if (node - state->first_gate < state->gates.count)
            gate = state->gates.items[node - state->first_gate];
        else
            return ws_fail(WS_BAD_INPUT, "node %u is used where only the nodes below %zu exist",
                           node, state->first_gate + state->gates.count);
        state->operands.items[state->operands.count++] = gate;
    }
    return WS_OK;
}

static ws_status read_gates(decoder *state)
{
    const uint32_t *header = state->header;
    size_t next_edge = HEADER_WORDS + header[GATES];
    size_t edges_end = next_edge + header[EDGES];
    state->first_gate = WS_ID_FIRST_LITERAL + 2 * header[VARIABLES];

    for (uint32_t index = 0; index < header[GATES]; index++) {
        uint32_t word = word_at(state, HEADER_WORDS + index);
        uint32_t count = word >> 1;
        if (count > edges_end - next_edge)
            return ws_fail(WS_BAD_INPUT, "node %u has %u children, but only %zu edges are left",
                           state->first_gate + index, count, edges_end - next_edge);

        ws_builder_set_node(state->builder, state->first_gate + index);
        WS_TRY(read_operands(state, next_edge, count));
        ws_gate gate = (word & 1 ? ws_builder_and : ws_builder_or)(state->builder,
                                                                   state->operands.items, count);
        WS_TRY(ws_array_push(&state->gates, gate));
        next_edge += count;
    }
    if (next_edge != edges_end)
        return ws_fail(WS_BAD_INPUT, "%zu of the %u edges belong to no gate", edges_end - next_edge,
                       header[EDGES]);
    return WS_OK;
}

/* Leaves the gates in the builder and the roots in `operands`. */
static ws_status decode(decoder *state)
{
    const uint32_t *header = state->header;
    WS_TRY(read_header(state));
    WS_TRY(check_header(header));
    WS_TRY(read_body(state));
    WS_TRY(read_gates(state));
    ws_builder_set_line(state->builder, 0);
    return read_operands(state, HEADER_WORDS + header[GATES] + header[EDGES], header[ROOTS]);
}

static ws_status finish(decoder *state, ws_circuit_options options, ws_circuit **circuit)
{
    const uint32_t *header = state->header;
    if (header[FLAGS] & FLAG_VARIABLES_GUESSED)
        options.min_variables = WS_MAX(options.min_variables, header[VARIABLES]);
    else
        ws_builder_declare_variables(state->builder, header[VARIABLES]);
    WS_TRY(ws_builder_finish(state->builder, state->operands.items, state->operands.count, &options,
                             circuit));

    (*circuit)->source_nodes = header[SOURCE_NODES];
    (*circuit)->source_edges = header[SOURCE_EDGES];
    (*circuit)->source_levels = header[SOURCE_LEVELS];
    (*circuit)->source_root = header[SOURCE_ROOT];
    return WS_OK;
}

ws_status ws_read_saved(ws_byte_input *input, ws_builder *builder,
                        const ws_circuit_options *options, ws_circuit **circuit)
{
    decoder state = {.input = input, .builder = builder};
    ws_status status = decode(&state);
    ws_array_free(&state.bytes);
    ws_array_free(&state.gates);

    if (status == WS_OK)
        status = finish(&state, *options, circuit);
    else
        ws_set_error("%s: %s", options->name, ws_last_error());
    ws_array_free(&state.operands);
    return status;
}
