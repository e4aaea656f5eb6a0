/* The check of determinism and smoothness, against truth tables. */
#include <stdlib.h>

#include "circuit/circuit.h"
#include "queries.h"

/* A truth table of six variables is one word: bit n is for the assignment whose bits are n. */
enum { VARIABLES = 6, NODES = 60 };
static const uint64_t columns[VARIABLES] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
                                            0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
                                            0xffff0000ffff0000, 0xffffffff00000000};

typedef struct node {
    ws_gate gate;
    uint32_t scope;
    uint64_t table;
} node;

/* Decomposable. An OR whose children overlap gets in only now and then. */
static ws_circuit *random_circuit(uint64_t *seed)
{
    ws_builder *b;
    assert_ok(ws_builder_create(&b));
    node nodes[NODES] = {{ws_builder_constant(b, true), 0, UINT64_MAX}};
    size_t count = 1;
    for (int32_t at = 0; at < VARIABLES; at++) {
        nodes[count++] = (node){ws_builder_literal(b, at + 1), 1U << at, columns[at]};
        nodes[count++] = (node){ws_builder_literal(b, -at - 1), 1U << at, ~columns[at]};
    }

    while (count < NODES) {
        node x = nodes[test_random(seed) % count];
        node y = nodes[count - 1 - test_random(seed) % 13];
        ws_gate pair[] = {x.gate, y.gate};
        if (!(x.table & y.table) || test_uniform(seed) < 0.01)
            nodes[count++] =
                (node){ws_builder_or(b, pair, 2), x.scope | y.scope, x.table | y.table};
        else if (!(x.scope & y.scope))
            nodes[count++] =
                (node){ws_builder_and(b, pair, 2), x.scope | y.scope, x.table & y.table};
    }

    ws_circuit *circuit;
    ws_gate roots[] = {nodes[NODES - 1].gate, nodes[test_random(seed) % NODES].gate};
    assert_ok(ws_builder_finish(b, roots, 2, NULL, &circuit));
    ws_builder_release(b);
    return circuit;
}

typedef struct truth {
    uint64_t or_gates, deterministic_gates;
    bool smooth;
    uint32_t unused;
    bool example_holds; /* Every completion of the example satisfies two children of one OR. */
} truth;

static truth tabulate(const ws_circuit *circuit, const int8_t *example)
{
    node ids[2 * NODES] = {[WS_ID_TRUE] = {.table = UINT64_MAX}};
    uint64_t completions = UINT64_MAX;
    for (int32_t at = 0; at < VARIABLES; at++) {
        ids[ws_literal_id(at + 1)] = (node){0, 1U << at, columns[at]};
        ids[ws_literal_id(-at - 1)] = (node){0, 1U << at, ~columns[at]};
        if (example[at])
            completions &= example[at] > 0 ? columns[at] : ~columns[at];
    }

    truth right = {.smooth = true};
    for (size_t index = 0; index < circuit->gates.count; index++) {
        ws_circuit_gate gate = circuit->gates.items[index];
        node x = ids[circuit->children.items[gate.first_child]];
        node y = ids[circuit->children.items[gate.first_child + 1]];
        ids[ws_first_gate_id(circuit) + index] =
            (node){0, x.scope | y.scope, gate.is_and ? x.table & y.table : x.table | y.table};
        if (!gate.is_and) {
            right.or_gates++;
            right.deterministic_gates += !(x.table & y.table);
            right.smooth &= x.scope == y.scope;
            right.example_holds |= !(completions & ~(x.table & y.table));
        }
    }
    uint32_t used = ids[circuit->roots.items[0]].scope | ids[circuit->roots.items[1]].scope;
    right.unused = VARIABLES - (uint32_t)__builtin_popcount(used);
    return right;
}

static ws_check_report check(const ws_circuit *circuit, uint64_t steps, int8_t *example)
{
    ws_check_report report = {.struct_size = sizeof report};
    ws_check_options options = {sizeof options, steps, example};
    assert_ok(ws_circuit_check(circuit, &options, &report));
    return report;
}

TEST(no_answer_is_wrong_however_few_the_steps)
{
    size_t verdicts[3] = {0};
    for (uint64_t seed = 1, round = 0; round < 4000; round++) {
        int8_t example[VARIABLES] = {0};
        uint64_t steps = round % 2 ? 0 : 1 + round % 50;
        ws_circuit *circuit = random_circuit(&seed);
        ws_check_report report = check(circuit, steps, example);
        truth right = tabulate(circuit, example);
        ws_circuit_release(circuit);

        assert_int_equal(report.smooth, right.smooth);
        assert_int_equal(report.unused_variables, right.unused);
        assert_int_equal(report.or_gates, right.or_gates);
        assert_true(report.decision_gates <= report.proved_gates);
        assert_true(report.proved_gates <= right.deterministic_gates);
        assert_int_equal(report.determinism == WS_DETERMINISM_PROVED,
                         report.proved_gates == right.or_gates);
        if (report.determinism == WS_DETERMINISM_REFUTED)
            assert_true(right.example_holds);
        else if (steps == 0)
            assert_int_equal(right.deterministic_gates, right.or_gates);
        verdicts[report.determinism]++;
    }
    for (size_t at = 0; at < COUNT_OF(verdicts); at++)
        assert_that(verdicts[at] > 100, "only %zu circuits had verdict %zu", verdicts[at], at);
}

TEST(cardinality_constraints_are_proved)
{
    int32_t literals[40];
    for (int32_t at = 0; at < (int32_t)COUNT_OF(literals); at++)
        literals[at] = at + 1;

    ws_builder *b;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&b));
    ws_gate roots[] = {ws_builder_exactly(b, 9, literals, 40),
                       ws_builder_at_most(b, 7, literals, 40)};
    assert_ok(ws_builder_finish(b, roots, 2, NULL, &circuit));
    assert_int_equal(check(circuit, 0, NULL).determinism, WS_DETERMINISM_PROVED);
    assert_int_equal(check(circuit, 10, NULL).determinism, WS_DETERMINISM_UNKNOWN);
    ws_circuit_release(circuit);
    ws_builder_release(b);
}

TEST(a_proof_may_be_deeper_than_any_stack)
{
    ws_builder *b;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&b));
    ws_gate chain = ws_builder_literal(b, 1);
    for (int32_t variable = 2; variable < 200000; variable++)
        chain = ws_builder_and(b, (ws_gate[]){chain, ws_builder_literal(b, variable)}, 2);

    for (int32_t sign = -1; sign <= 1; sign += 2) {
        ws_gate root = ws_builder_or(b, (ws_gate[]){chain, ws_builder_literal(b, sign)}, 2);
        assert_ok(ws_builder_finish(b, &root, 1, NULL, &circuit));
        assert_int_equal(check(circuit, 0, NULL).determinism,
                         sign < 0 ? WS_DETERMINISM_PROVED : WS_DETERMINISM_REFUTED);
        ws_circuit_release(circuit);
    }
    ws_builder_release(b);
}

TEST(real_compilers_circuits_are_proved)
{
    static const char *const names[] = {
        "circuits/bench/fm_auto1.d4.nnf", "circuits/bench/klay_4-grid.sdd",
        "circuits/bench/klay_sudoku_4.sdd", "circuits/bench/hmm_1000x8.sdd.xz"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        char path[TEST_PATH_BYTES];
        ws_circuit *circuit;
        test_shared_path(path, names[at]);
        assert_ok(ws_circuit_load(path, NULL, &circuit));
        assert_that(check(circuit, 0, NULL).determinism == WS_DETERMINISM_PROVED, "%s", names[at]);
        ws_circuit_release(circuit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_answer_is_wrong_however_few_the_steps),
        cmocka_unit_test(cardinality_constraints_are_proved),
        cmocka_unit_test(a_proof_may_be_deeper_than_any_stack),
        cmocka_unit_test(real_compilers_circuits_are_proved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
