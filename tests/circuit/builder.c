/* The builder, its checks, and the ready-made constraints. */
#include <stdio.h>

#include "batch.h"

static int set_up(void **state)
{
    assert_ok(ws_builder_create((ws_builder **)state));
    return 0;
}

static int tear_down(void **state)
{
    ws_builder_release(*state);
    return 0;
}

static ws_gate both(ws_builder *builder, ws_gate a, ws_gate b)
{
    return ws_builder_and(builder, (ws_gate[]){a, b}, 2);
}

static ws_gate either(ws_builder *builder, ws_gate a, ws_gate b)
{
    return ws_builder_or(builder, (ws_gate[]){a, b}, 2);
}

static ws_status finish(ws_builder *builder, ws_gate root, uint32_t variables,
                        ws_circuit_info *info)
{
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    ws_circuit *circuit;
    ws_status status = ws_builder_finish(builder, &root, 1, &options, &circuit);
    assert_int_equal(circuit != NULL, status == WS_OK);
    if (circuit && info)
        assert_ok(ws_circuit_get_info(circuit, info));
    ws_circuit_release(circuit);
    return status;
}

static void a_shared_variable_under_an_and_is_named(void **state)
{
    ws_builder *b = *state;
    ws_gate first = ws_builder_literal(b, 1);
    ws_gate second = ws_builder_literal(b, 2);
    ws_gate split = either(b, both(b, first, second), both(b, ws_builder_literal(b, -1), second));
    assert_fails(finish(b, both(b, first, split), 0, NULL), WS_BAD_INPUT, "share variable 1");
    assert_fails(finish(b, both(b, split, split), 0, NULL), WS_BAD_INPUT, "not decomposable");
    assert_fails(finish(b, both(b, second, second), 0, NULL), WS_BAD_INPUT, "share variable 2");
    assert_ok(finish(b, split, 0, NULL));
}

/* Sets of variables span many leaves of the checker's tries, and overlap in one variable or none.
 */
static void overlaps_are_found_among_thousands_of_variables(void **state)
{
    enum { VARIABLES = 3000, GROUPS = 5, ROUNDS = 60 };
    ws_builder *b = *state;
    uint64_t seed = 6;
    for (int round = 0; round < ROUNDS; round++) {
        int32_t shared = round % 2 ? 1 + (int32_t)(test_random(&seed) % VARIABLES) : 0;
        ws_gate groups[GROUPS], all = ws_builder_constant(b, false);
        for (int group = 0; group < GROUPS; group++)
            groups[group] = ws_builder_constant(b, false);

        for (int32_t variable = 1; variable <= VARIABLES; variable++) {
            ws_gate literal = ws_builder_literal(b, variable);
            uint64_t group = test_random(&seed) % GROUPS;
            all = either(b, all, literal);
            groups[group] = either(b, groups[group], literal);
            if (variable == shared)
                groups[(group + 2) % GROUPS] = either(b, literal, groups[(group + 2) % GROUPS]);
        }

        /* `all` comes first, so that the groups interleave in the order of first use. */
        char text[64];
        ws_gate root = either(b, all, ws_builder_and(b, groups, GROUPS));
        snprintf(text, sizeof text, "share variable %d", shared);
        if (shared)
            assert_fails(finish(b, root, 0, NULL), WS_BAD_INPUT, text);
        else
            assert_ok(finish(b, root, 0, NULL));
    }
}

static void constants_and_unreached_gates_are_dropped(void **state)
{
    ws_builder *b = *state;
    ws_gate never = both(b, ws_builder_literal(b, 7), ws_builder_or(b, NULL, 0));
    ws_gate kept = both(b, ws_builder_literal(b, 1), ws_builder_literal(b, -2));
    both(b, kept, kept);

    ws_circuit_info info = {.struct_size = sizeof info};
    assert_ok(finish(b, both(b, either(b, never, kept), ws_builder_and(b, NULL, 0)), 0, &info));
    assert_true(info.gates == 1 && info.edges == 2 && info.depth == 1 && info.roots == 1);
    assert_true(info.variables == 7 && info.variables_guessed);
    assert_fails(finish(b, kept, 6, NULL), WS_BAD_INPUT, "literal 7 is outside the 6 declared");
}

static void the_first_failure_is_kept_for_the_finish(void **state)
{
    ws_builder *b = *state;
    ws_gate good = ws_builder_literal(b, 1);
    assert_fails(finish(b, good + 2, 0, NULL), WS_INVALID, "root 0");
    assert_int_equal(both(b, good, 12345), WS_NO_GATE);
    assert_int_equal(ws_builder_literal(b, 0), WS_NO_GATE);
    assert_fails(finish(b, good, 0, NULL), WS_INVALID, "child 1, 12345, is not a gate");
}

static void a_literal_past_the_limit_is_refused(void **state)
{
    assert_fails(finish(*state, ws_builder_literal(*state, INT32_MIN), 0, NULL), WS_OVER_LIMIT,
                 "past the limit");
}

static void a_constraint_refuses_a_repeated_variable(void **state)
{
    ws_gate gate = ws_builder_exactly_one(*state, (int32_t[]){3, 4, -3}, 3);
    assert_fails(finish(*state, gate, 0, NULL), WS_INVALID, "variable 3 twice");
}

/* Row a gives the assignment a as evidence, so a root's Z is the number of ways that it accepts a.
 */
static void check_constraints(ws_builder *builder, size_t count, size_t k)
{
    const int32_t literals[] = {1, -2, 3, 4, -5, -6, 7};
    const uint32_t negated = 0x32;
    ws_gate roots[] = {ws_builder_exactly(builder, k, literals, count),
                       ws_builder_at_most(builder, k, literals, count),
                       ws_builder_at_least(builder, k, literals, count),
                       ws_builder_exactly_one(builder, literals, count)};
    ws_circuit *circuit;
    assert_ok(ws_builder_finish(builder, roots, COUNT_OF(roots), NULL, &circuit));

    batch tables = batch_create((size_t)1 << count, count, COUNT_OF(roots), WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < tables.rows * count; at++)
        tables.evidence[at] = at / count >> at % count & 1 ? 1 : -1;
    ws_plan *plan = try_plan(test_engines, circuit, (ws_plan_options){.max_rows = tables.rows});
    assert_ok(batch_evaluate(&tables, plan));

    for (size_t row = 0; row < tables.rows; row++) {
        size_t held = (size_t)__builtin_popcountl((row ^ negated) & (tables.rows - 1));
        const bool wanted[] = {held == k, held <= k, held >= k, held == 1};
        for (size_t root = 0; root < COUNT_OF(roots); root++)
            assert_that(tables.log_z[row * COUNT_OF(roots) + root] ==
                            (wanted[root] ? 0 : -INFINITY),
                        "constraint %zu with k = %zu of %zu is wrong for %zx", root, k, count, row);
    }
    batch_free(&tables);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
}

static void constraints_accept_each_right_assignment_once(void **state)
{
    for (size_t count = 0; count <= 7; count++)
        for (size_t k = 0; k <= count + 1; k++)
            check_constraints(*state, count, k);
}

static void long_constraints_are_shallow(void **state)
{
    int32_t literals[2000];
    for (int32_t at = 0; at < 2000; at++)
        literals[at] = at + 1;

    ws_circuit_info info = {.struct_size = sizeof info};
    assert_ok(finish(*state, ws_builder_at_least(*state, 400, literals, 2000), 0, &info));
    assert_in_range(info.depth, 1, 11 * 9);
}

#define with_builder(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_builder(a_shared_variable_under_an_and_is_named),
        with_builder(overlaps_are_found_among_thousands_of_variables),
        with_builder(constants_and_unreached_gates_are_dropped),
        with_builder(the_first_failure_is_kept_for_the_finish),
        with_builder(a_literal_past_the_limit_is_refused),
        with_builder(a_constraint_refuses_a_repeated_variable),
        with_builder(constraints_accept_each_right_assignment_once),
        with_builder(long_constraints_are_shallow),
    };
    return run_on_each_device(tests);
}
