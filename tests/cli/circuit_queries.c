/* `warmstart circuit count`, `check` and `save`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static int write_files(void **state)
{
    (void)state;
    write_text("or.d4", "o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 2 0\n");
    write_text("true.nnf", "nnf 1 0 3\nA 0\n");
    write_text("false.nnf", "nnf 1 0 3\nO 0 0\n");
    return 0;
}

static void assert_prints(const char *arguments, const char *text)
{
    assert_exits(0, arguments);
    assert_string_equal(last.out, text);
}

TEST(count_prints_every_digit)
{
    assert_prints("circuit count or.d4 --vars 3", "6\n");
    assert_prints("circuit count or.d4 --vars 3 --given 1", "4\n");
    assert_prints("circuit count or.d4 --vars 3 --given -1", "2\n");
    assert_prints("circuit count or.d4 --given 1,-1", "0\n");
    assert_prints("circuit count true.nnf", "8\n");
    assert_prints("circuit count false.nnf", "0\n");
    assert_exits(0, "circuit count true.nnf --vars 100 --json");
    assert_has(last.out, "\"1267650600228229401496703205376\"");
    assert_refused(1, "circuit count or.d4 --given 3", "--given names variable 3");
}

TEST(count_per_variable_has_both_literals)
{
    assert_exits(0, "circuit count or.d4 --vars 3 --per-variable --json");
    assert_json("count", 0, 6);
    assert_json("count_true", 0, 4, 4, 3);
    assert_json("count_false", 0, 2, 2, 3);
    assert_prints("circuit count or.d4 --per-variable --given -2", "1\n"
                                                                   "variable   true  false\n"
                                                                   "       1      1      0\n"
                                                                   "       2      0      1\n");
}

TEST(check_says_what_it_proved)
{
    assert_exits(0, "circuit check or.d4");
    assert_has(last.out, "determinism   proved");
    assert_has(last.out, "smooth        no");
    assert_exits(0, "circuit check or.d4 --vars 5 --json");
    assert_has(last.out, "\"proved\"");
    assert_json("unused_variables", 0, 3);
    assert_json("decision_gates", 0, 1);

    /* x1 is two ANDs deep. */
    write_text("deep.nnf", "nnf 7 6 3\nL 1\nL 2\nL 3\nA 2 0 1\nA 2 3 2\nL -1\nO 0 2 4 5\n");
    assert_exits(0, "circuit check deep.nnf --steps 1");
    assert_has(last.out, "determinism   unknown");
    assert_has(last.err, "more --steps");
}

TEST(check_fails_with_a_counter_example)
{
    write_text("overlap.nnf", "nnf 3 2 3\nL 1\nL -3\nO 0 2 0 1\n");
    assert_exits(1, "circuit check overlap.nnf");
    assert_has(last.out, "given: 1 -3\n");
    assert_has(last.err, "overlap.nnf is not deterministic");
    assert_exits(1, "circuit check overlap.nnf --json");
    assert_has(last.out, "\"refuted\"");
    assert_json("counter_example", 0, 1, -3);
}

TEST(check_refuses_what_cannot_load)
{
    /* x1 and ((x1 and x2) or (not x1 and x2)) */
    write_text("shared.nnf", "nnf 7 8 2\nL 1\nL -1\nL 2\nA 2 0 2\nA 2 1 2\nO 1 2 3 4\nA 2 0 5\n");
    assert_refused(1, "circuit check shared.nnf",
                   "shared.nnf:8: not decomposable: two children of this AND share variable 1");
    write_text("bad.d4", "o 1 0\n1 7 1 0\n");
    assert_refused(1, "circuit check bad.d4", "bad.d4:2: node 7 is not declared");
}

TEST(saved_circuit_keeps_its_variables)
{
    size_t size;
    assert_exits(0, "circuit save or.d4 --vars 3 -o or.wsc --json");
    free(test_file_content("or.wsc", &size));
    assert_json("bytes", 0, (double)size);
    last.input = "or.wsc";
    assert_prints("circuit count -", "6\n");
    assert_string_equal(last.err, "");

    assert_refused(2, "circuit save or.d4", "-o is needed");
    assert_refused(2, "circuit save or.d4 -o -", "must be a file");
    assert_refused(1, "circuit save or.d4 -o absent/or.wsc", "cannot write absent/or.wsc");
    assert_refused(1, "circuit save absent.d4 -o or.wsc", "cannot open absent.d4");
    assert_prints("circuit count or.wsc", "6\n");
}

TEST(one_of_several_roots_must_be_chosen)
{
    ws_builder *b;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&b));
    ws_gate roots[] = {ws_builder_literal(b, 1),
                       ws_builder_exactly_one(b, (int32_t[]){1, 2, 3}, 3)};
    assert_ok(ws_builder_finish(b, roots, 2, NULL, &circuit));
    assert_ok(ws_circuit_save(circuit, "two.wsc"));
    ws_circuit_release(circuit);
    ws_builder_release(b);

    assert_prints("circuit count two.wsc --root 0", "4\n");
    assert_prints("circuit count two.wsc --root 1", "3\n");
    assert_exits(0, "circuit eval two.wsc --root 1 --grad --json --device cpu");
    assert_json("log_z", 1e-12, log(3));
    assert_json("grad_true", 1e-12, 1. / 3, 1. / 3, 1. / 3);
    assert_refused(1, "circuit count two.wsc", "has 2 roots; choose one with --root");
    assert_refused(1, "circuit eval two.wsc --device cpu", "has 2 roots");
    assert_refused(1, "circuit count two.wsc --root 2", "the last root of two.wsc is 1");
}

int test_circuit_queries(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(count_prints_every_digit),
        cmocka_unit_test(count_per_variable_has_both_literals),
        cmocka_unit_test(check_says_what_it_proved),
        cmocka_unit_test(check_fails_with_a_counter_example),
        cmocka_unit_test(check_refuses_what_cannot_load),
        cmocka_unit_test(saved_circuit_keeps_its_variables),
        cmocka_unit_test(one_of_several_roots_must_be_chosen),
    };
    return cmocka_run_group_tests_name("circuit queries", tests, write_files, NULL);
}
