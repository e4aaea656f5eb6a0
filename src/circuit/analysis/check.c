/* The report on a circuit: determinism gate by gate, and smoothness. */
#include <warmstart/check.h>

#include "base/hash.h"
#include "base/sized.h"
#include "circuit/analysis/exclusion.h"
#include "circuit/analysis/witness.h"

enum {
    DEFAULT_STEPS = 200000000,
    GATE_SHARE = 8, /* A gate may take this part of the steps left, so that others get a turn. */
    MAX_SUSPECTS = 256
};

typedef struct checker {
    const ws_circuit *circuit;
    ws_prover *prover;
    uint64_t steps;
    ws_check_report report;
    /* Children of an OR with no proof. Those for which the rules failed come before those for which
     * the steps ran out. */
    ws_node_pair suspects[MAX_SUSPECTS];
    size_t suspect_count;
    size_t failed_count;
} checker;

static void add_suspect(checker *state, ws_node_pair pair, bool rules_failed)
{
    if (rules_failed && state->failed_count < MAX_SUSPECTS) {
        ws_node_pair displaced = state->suspects[state->failed_count];
        state->suspects[state->failed_count++] = pair;
        pair = state->failed_count > state->suspect_count ? pair : displaced;
    }
    if (state->suspect_count < MAX_SUSPECTS)
        state->suspects[state->suspect_count++] = pair;
}

static ws_status prove_gate(checker *state, const uint32_t *children, uint32_t count, bool *proved)
{
    uint64_t allowed = ws_divide_up(state->steps, GATE_SHARE);
    uint64_t left = allowed;
    ws_node_pair pair = {0};
    *proved = true;
    for (uint32_t second = 1; second < count && *proved; second++) {
        for (uint32_t first = 0; first < second && *proved; first++) {
            pair = (ws_node_pair){{children[first], children[second]}};
            WS_TRY(ws_prove_exclusion(state->prover, pair.ids[0], pair.ids[1], &left, proved));
        }
    }

    state->steps -= allowed - left;
    if (!*proved)
        add_suspect(state, pair, left > 0);
    return WS_OK;
}

static ws_status prove_gates(checker *state)
{
    const ws_circuit *circuit = state->circuit;
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        const uint32_t *children = circuit->children.items + gate.first_child;
        if (gate.is_and)
            continue;

        bool proved = gate.child_count == 2 &&
                      ws_prover_sees_decision(state->prover, children[0], children[1]);
        state->report.or_gates++;
        state->report.decision_gates += proved;
        if (!proved)
            WS_TRY(prove_gate(state, children, gate.child_count, &proved));
        state->report.proved_gates += proved;
    }
    return WS_OK;
}

static ws_status judge_determinism(checker *state, const ws_check_options *options)
{
    uint64_t steps = options->max_steps ? options->max_steps : DEFAULT_STEPS;
    state->steps = steps;
    WS_TRY(ws_prover_create(state->circuit, &state->prover));
    ws_status status = prove_gates(state);
    ws_prover_destroy(state->prover);
    WS_TRY(status);

    if (state->report.proved_gates == state->report.or_gates) {
        state->report.determinism = WS_DETERMINISM_PROVED;
        return WS_OK;
    }

    bool found = false;
    WS_TRY(ws_find_witness(state->circuit, state->suspects, state->suspect_count, steps,
                           options->counter_example, &found));
    state->report.determinism = found ? WS_DETERMINISM_REFUTED : WS_DETERMINISM_UNKNOWN;
    return WS_OK;
}

/* A set of variables is known by the sum of their hashes: an AND's children share none, and as long
 * as the circuit is smooth, an OR has the set of any child. */
static bool is_smooth(const ws_circuit *circuit, uint64_t *sums)
{
    uint32_t first_gate = ws_first_gate_id(circuit);
    for (uint32_t variable = 0; variable < circuit->variables; variable++) {
        uint32_t id = ws_literal_id((int32_t)variable + 1);
        sums[id] = sums[id ^ 1] = ws_hash(&variable, sizeof variable);
    }

    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        const uint32_t *children = circuit->children.items + gate.first_child;
        uint64_t sum = sums[children[0]];
        for (uint32_t at = 1; at < gate.child_count; at++) {
            if (gate.is_and)
                sum += sums[children[at]];
            else if (sums[children[at]] != sum)
                return false;
        }
        sums[first_gate + index] = sum;
    }
    return true;
}

/* A variable that no gate uses can still be a root's literal. */
static ws_status count_unused(const ws_circuit *circuit, uint32_t *unused)
{
    bool *is_root = ws_allocate(circuit->variables, sizeof *is_root);
    if (!is_root)
        return WS_NO_MEMORY;

    for (size_t at = 0; at < circuit->roots.count; at++)
        if (ws_id_is_literal(circuit, circuit->roots.items[at]))
            is_root[ws_id_variable(circuit->roots.items[at])] = true;
    for (uint32_t variable = 0; variable < circuit->variables; variable++)
        *unused += ws_rank_of(circuit, variable) == WS_UNRANKED && !is_root[variable];
    ws_free(is_root);
    return WS_OK;
}

ws_status ws_circuit_check(const ws_circuit *circuit, const ws_check_options *options,
                           ws_check_report *report)
{
    WS_REQUIRE(circuit);
    WS_REQUIRE(report);
    ws_check_options settings;
    WS_TRY(ws_sized_read(&settings, options));

    checker state = {.circuit = circuit};
    uint64_t *sums = ws_allocate(ws_first_gate_id(circuit) + circuit->gates.count, sizeof *sums);
    if (!sums)
        return WS_NO_MEMORY;
    state.report.smooth = is_smooth(circuit, sums);
    ws_free(sums);

    WS_TRY(count_unused(circuit, &state.report.unused_variables));
    WS_TRY(judge_determinism(&state, &settings));
    return ws_sized_write(report, &state.report);
}
