/* What must hold for any circuit that a reader gives. Arithmetic is modulo 2^64, where sums and
 * products are exact in any order. */
#include <stdlib.h>

#include "base/hash.h"
#include "circuit/lowering/program.h"
#include "fuzz.h"

enum { MOST_LOWERED_VARIABLES = 2048, MOST_ENUMERATED_VARIABLES = 6, CHECK_STEPS = 20000 };

static uint64_t weight_of(uint32_t id)
{
    return id < WS_ID_FIRST_LITERAL ? id : ws_mix(id) | 1;
}

/* The direction in which the gradient is tested. */
static uint64_t slope_of(uint32_t id)
{
    return id < WS_ID_FIRST_LITERAL ? 0 : ws_mix(~(uint64_t)id);
}

/* Each level reads before it writes, as a GPU may. */
uint64_t *fuzz_run_program(const ws_program *program)
{
    uint64_t *slots = ws_allocate(program->slot_count, sizeof *slots);
    uint64_t *sums = ws_allocate(program->instruction_count, sizeof *sums);
    fuzz_check(slots && sums);
    for (uint32_t id = 0; id < WS_ID_FIRST_LITERAL + 2 * program->variables + program->seed_count;
         id++)
        slots[id] = weight_of(id);

    for (uint32_t level = 0; level < program->level_count; level++) {
        uint32_t start = ws_level_start(program, level);
        for (uint32_t index = start; index < program->level_ends[level]; index++) {
            const ws_term *terms = program->instructions[index].terms;
            for (int at = 0; at < WS_MAX_TERMS; at++)
                sums[index] += slots[terms[at].left] * slots[terms[at].right];
        }
        for (uint32_t index = start; index < program->level_ends[level]; index++)
            slots[program->targets[index]] = sums[index];
    }
    ws_free(sums);
    return slots;
}

typedef struct dual {
    uint64_t value, slope;
} dual;

static dual *evaluate(const ws_circuit *circuit)
{
    uint32_t first_gate = ws_first_gate_id(circuit);
    dual *nodes = ws_allocate(first_gate + circuit->gates.count, sizeof *nodes);
    fuzz_check(nodes);
    for (uint32_t id = 0; id < first_gate; id++)
        nodes[id] = (dual){weight_of(id), slope_of(id)};

    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        dual all = {gate.is_and, 0};
        for (uint32_t at = 0; at < gate.child_count; at++) {
            dual next = nodes[circuit->children.items[gate.first_child + at]];
            all = gate.is_and ? (dual){all.value * next.value,
                                       all.value * next.slope + all.slope * next.value}
                              : (dual){all.value + next.value, all.slope + next.slope};
        }
        nodes[first_gate + index] = all;
    }
    return nodes;
}

static void check_lowering(const ws_circuit *circuit, ws_lowering how)
{
    ws_program program;
    fuzz_ok(ws_lower(circuit, how, &program));
    uint64_t *slots = fuzz_run_program(&program);
    dual *nodes = evaluate(circuit);

    uint64_t slope = 0;
    uint32_t first_gate = ws_first_gate_id(circuit);
    for (uint32_t root = 0; root < program.root_count; root++) {
        dual wanted = nodes[circuit->roots.items[root]];
        fuzz_check(slots[program.root_slots[root]] == wanted.value);
        slope += wanted.slope * (program.seed_count ? weight_of(first_gate + root) : 1);
    }
    for (uint32_t id = WS_ID_FIRST_LITERAL; how.gradients && id < first_gate; id++)
        slope -= slots[program.adjoint_slots[id - WS_ID_FIRST_LITERAL]] * slope_of(id);
    fuzz_check(!how.gradients || slope == 0);

    ws_free(nodes);
    ws_free(slots);
    ws_program_free(&program);
}

/* Gives root 0's models, with a bit for each assignment. */
static uint64_t enumerate(const ws_circuit *circuit, bool *is_deterministic)
{
    uint32_t first_gate = ws_first_gate_id(circuit);
    uint64_t *models = ws_allocate(first_gate + circuit->gates.count, sizeof *models);
    fuzz_check(models);
    for (uint32_t assignment = 0; assignment < 1U << circuit->variables; assignment++) {
        models[WS_ID_TRUE] |= 1ULL << assignment;
        for (uint32_t id = WS_ID_FIRST_LITERAL; id < first_gate; id++)
            models[id] |= (uint64_t)((assignment >> ws_id_variable(id) ^ id) & 1) << assignment;
    }

    *is_deterministic = true;
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        uint64_t all = models[gate.is_and];
        for (uint32_t at = 0; at < gate.child_count; at++) {
            uint64_t next = models[circuit->children.items[gate.first_child + at]];
            *is_deterministic &= gate.is_and || !(all & next);
            all = gate.is_and ? all & next : all | next;
        }
        models[first_gate + index] = all;
    }
    uint64_t found = models[circuit->roots.items[0]];
    ws_free(models);
    return found;
}

static void check_queries(const ws_circuit *circuit)
{
    ws_check_options effort = {.struct_size = sizeof effort, .max_steps = CHECK_STEPS};
    ws_check_report report = {.struct_size = sizeof report};
    fuzz_ok(ws_circuit_check(circuit, &effort, &report));

    ws_count_options options = {.struct_size = sizeof options,
                                .per_variable = circuit->variables <= MOST_ENUMERATED_VARIABLES};
    ws_counts *counts = NULL;
    bool is_counted = fuzz_accepts(ws_circuit_count(circuit, &options, &counts));
    fuzz_check(is_counted || report.determinism != WS_DETERMINISM_PROVED);

    if (circuit->variables <= MOST_ENUMERATED_VARIABLES) {
        bool is_deterministic;
        int models = __builtin_popcountll(enumerate(circuit, &is_deterministic));
        fuzz_check(report.determinism !=
                   (is_deterministic ? WS_DETERMINISM_REFUTED : WS_DETERMINISM_PROVED));

        char text[32];
        if (is_deterministic) {
            fuzz_ok(ws_counts_get(counts, WS_ALL_MODELS, 10, text, sizeof text));
            fuzz_check(strtol(text, NULL, 10) == models);
        }
    }
    ws_counts_release(counts);
}

static void check_saving(const ws_circuit *circuit)
{
    size_t size;
    fuzz_ok(ws_circuit_serialize(circuit, NULL, 0, &size));
    char *saved = ws_allocate(2, size);
    fuzz_check(saved);
    fuzz_ok(ws_circuit_serialize(circuit, saved, size, &size));

    ws_circuit *again;
    fuzz_ok(ws_circuit_parse(saved, size, NULL, &again));
    fuzz_check(ws_circuit_key(again) == ws_circuit_key(circuit));
    fuzz_ok(ws_circuit_serialize(again, saved + size, size, &size));
    fuzz_check(memcmp(saved, saved + size, size) == 0);
    ws_circuit_release(again);
    ws_free(saved);
}

void fuzz_examine_circuit(ws_circuit *circuit)
{
    if (circuit->variables <= MOST_LOWERED_VARIABLES) {
        uint64_t way = ws_circuit_key(circuit);
        check_saving(circuit);
        check_lowering(circuit, (ws_lowering){.gradients = way & 3,
                                              .staged = way & 4,
                                              .keep_values = way & 8,
                                              .few_rows = way & 16});
        check_queries(circuit);
    }
    ws_circuit_release(circuit);
}
