/* A named fixture for each way in which a file is refused, or read with a warning. */
#include <string.h>

#include "formats.h"

typedef struct fixture {
    const char *name;
    const char *text;
    const char *message; /* Part of the error, or of the warning if the status is WS_OK. */
    ws_status status;
} fixture;

#define BAD WS_BAD_INPUT
#define LIMIT WS_OVER_LIMIT
#define WARNED WS_OK

static const fixture circuits[] = {
    {"empty_file", "", "in:1: no circuit: the file is empty", BAD},
    {"only_comments", "c a\n\nc b\n", "in:3: no circuit: the file has only comments", BAD},
    {"cnf", "c x\np cnf 2 1\n1 2 0\n", "in:2: this is a CNF, not a circuit; compile it", BAD},
    {"vtree", "vtree 1\nL 0 1\n", "in:1: this is a vtree", BAD},
    {"psdd", "psdd 1\nL 0 0 1\n", "in:1: this is a PSDD", BAD},
    {"d4_weights", "1 0.5\n-1 0.5\n", "in:1: not a circuit", BAD},
    {"escape_codes", "\x1b[2J\n", "found \"\\x1b[2J\"", BAD},
    {"glued_header", "$ cat xnnf 1 0 1\nL 1\n", "in:1: text stands before the header", BAD},
    {"utf16", "\xff\xfenn", "in:1: this is UTF-16 text", BAD},
    {"bzip2", "BZh91AY&SY", "in:1: this is bzip2 data", BAD},
    {"zip", "PK\x03\x04...", "in:1: this is a zip archive", BAD},

    {"c2d_short_header", "nnf 1 0\nL 1\n", "in:1: expected a variable count, found the end", BAD},
    {"c2d_long_header", "nnf 1 0 1 9\nL 1\n", "in:1: expected the end of the line", BAD},
    {"c2d_negative_count", "nnf -1 0 1\n", "in:1: expected a node count, found \"-1\"", BAD},
    {"c2d_huge_nodes", "nnf 4000000000 0 1\nL 1\n", "in:1: \"4000000000\" is over", LIMIT},
    {"c2d_huge_variables", "nnf 1 0 16777217\nL 1\n", "limit of 16777216 for a variable", LIMIT},
    {"c2d_count_that_wraps", "nnf 18446744073709551617 0 1\nL 1\n", "is over the limit", LIMIT},
    {"c2d_unknown_node", "nnf 1 0 1\nX 1\n", "in:2: expected a c2d node", BAD},
    {"c2d_two_files_joined", "nnf 1 0 1\nL 1\nnnf 1 0 1\nL -1\n", "in:3: expected a c2d", BAD},
    {"c2d_literal_zero", "nnf 1 0 1\nL 0\n", "in:2: expected a literal, found \"0\"", BAD},
    {"c2d_literal_with_point", "nnf 1 0 1\nL 1.0\n", "in:2: expected a literal", BAD},
    {"c2d_two_literals", "nnf 1 0 2\nL 1 2\n", "in:2: expected the end of the line", BAD},
    {"c2d_undeclared_variable", "nnf 1 0 2\nL -3\n", "in:2: literal -3 is out of range", BAD},
    {"c2d_child_missing", "nnf 2 2 1\nL 1\nA 2 0\n", "in:3: the child count is 2, but", BAD},
    {"c2d_child_extra", "nnf 2 2 1\nL 1\nO 0 1 0 0\n", "in:3: the child count is 1, but", BAD},
    {"c2d_huge_child_count", "nnf 2 1 1\nL 1\nA 1000000000 0\n", "the line lists 1", BAD},
    {"c2d_own_child", "nnf 2 1 1\nL 1\nA 1 1\n", "in:3: child 1 does not come before", BAD},
    {"c2d_bad_decision", "nnf 1 0 1\nO x 0\n", "in:2: expected a decision variable", BAD},
    {"c2d_not_decomposable", "nnf 3 2 1\nL 1\nL -1\nA 2 0 1\n", "in:4: not decomposable", BAD},
    {"c2d_header_alone", "nnf 3 2 2\n", "in:1: the file is cut short", BAD},
    {"c2d_cut_at_line", "nnf 3 2 2\nL 1\nL 2\n", "in:3: the file is cut short", BAD},
    {"c2d_cut_at_a_wrong_count", "nnf 2 2 2\nL 1\nL 2\n", "after 0 of the 2 edges", WARNED},
    {"c2d_header_counts_more", "nnf 9 9 1\nL 1\n", "in:2: the file ends after 1 of the 9", WARNED},

    {"d4_undeclared_target", "o 1 0\n1 7 1 0\n", "in:2: node 7 is not declared", BAD},
    {"d4_undeclared_source", "t 1 0\n\n5 1 0\n", "in:3: node 5 is not declared", BAD},
    {"d4_declared_twice", "o 1 0\nt 1 0\n", "in:2: node 1 is declared twice, first on line 1", BAD},
    {"d4_unknown_node", "o 1 0\nx 2 0\n", "in:2: expected a d4 node", BAD},
    {"d4_node_not_closed", "o 1\n", "in:1: expected the closing 0, found the end", BAD},
    {"d4_node_closed_wrongly", "o 1 5\n", "in:1: expected the closing 0, found 5", BAD},
    {"d4_certified", "o 1 1 0\n", "in:1: extra numbers on a node line: this is d4's cert", BAD},
    {"d4_arc_not_closed", "o 1 0\nt 2 0\n1 2 3", "in:3: expected a literal or the closing 0", BAD},
    {"d4_arc_goes_on", "o 1 0\nt 2 0\n1 2 0 3 0\n", "in:3: expected the end of the line", BAD},
    {"d4_arc_from_constant", "t 1 0\nt 2 0\n1 2 0\n", "in:3: an arc leaves node 1", BAD},
    {"d4_loop", "o 1 0\n1 1 0\n", "in:2: the arc from node 1 to node 1 closes a cycle", BAD},
    {"d4_cycle", "o 1 0\no 2 0\na 3 0\n1 2 0\n2 3 0\n3 2 0\n", "in:6: the arc from node 3", BAD},
    {"d4_dead_cycle", "t 1 0\no 2 0\no 3 0\n2 3 0\n3 2 0\n", "closes a cycle", BAD},
    {"d4_root_not_first", "t 2 0\no 1 0\n1 2 1 0\n", "in:3: an arc enters node 2", BAD},
    {"d4_huge_id", "o 99999999999999999999 0\n", "for a node id", LIMIT},
    {"d4_huge_literal", "o 1 0\nt 2 0\n1 2 -2147483648 0\n", "in:3: literal \"-21474", LIMIT},
    {"d4_not_decomposable", "o 1 0\nt 2 0\n1 2 4 -4 0\n", "in:3: not decomposable", BAD},
    {"d4_cut_at_line", "o 1 0\no 2 0\nt 3 0\n2 3 1 0\n", "in:4: the file is cut short", BAD},
    {"d4_node_without_arcs", "o 1 0\na 2 0\n1 2 0\n", "in:2: node 2 has no arcs", WARNED},
    {"d4_dead_node", "o 1 0\nt 2 0\no 3 0\n1 2 0\n3 2 0\n", "in:3: the root does not", WARNED},

    {"sdd_no_count", "sdd\nT 0\n", "in:1: expected a node count", BAD},
    {"sdd_no_nodes", "sdd 0\n", "in:1: expected a node count, found \"0\"", BAD},
    {"sdd_huge_count", "sdd 4000000000\nT 0\n", "in:1: \"4000000000\" is over", LIMIT},
    {"sdd_unknown_node", "sdd 1\nI 0 1 2\n", "in:2: expected an SDD node", BAD},
    {"sdd_declared_twice", "sdd 2\nT 0\nF 0\n", "in:3: node 0 is declared twice", BAD},
    {"sdd_literal_without_vtree", "sdd 1\nL 0 1\n", "in:2: expected a literal", BAD},
    {"sdd_own_child", "sdd 2\nT 1\nD 0 0 1 1 0\n", "in:3: node 0 is not declared above", BAD},
    {"sdd_prime_without_sub", "sdd 2\nT 1\nD 0 0 1 1\n", "in:3: expected a sub's id", BAD},
    {"sdd_element_missing", "sdd 2\nT 1\nD 0 0 2 1 1\n", "in:3: the element count is 2", BAD},
    {"sdd_not_decomposable", "sdd 2\nL 1 0 1\nD 0 0 1 1 1\n", "in:3: not decomposable", BAD},
    {"sdd_cut_at_line", "sdd 3\nL 1 0 1\n", "in:2: the file is cut short", BAD},
    {"sdd_header_counts_fewer", "sdd 1\nT 1\nF 0\n", "in:3: the header counts 1 nodes", WARNED},
};

/* For a circuit of three variables. */
static const fixture weights[] = {
    {"weights_empty", "", "in:1: the file has no weights", BAD},
    {"weights_plain_cnf", "p cnf 3 1\n1 2 0\n", "in:2: the file has no weights", BAD},
    {"weights_circuit", "nnf 1 0 1\nL 1\n", "in:1: this is a circuit", BAD},
    {"weights_title", "literal weight\n1 0.5\n", "in:1: expected a weight line", BAD},
    {"weights_negative", "c p weight 1 -0.5 0\n", "in:1: the weight \"-0.5\" is negative", BAD},
    {"weights_tiny_negative", "1 -1e-999\n", "is negative", BAD},
    {"weights_complex", "c p weight 1 0.5+2i 0\n", "complex weights are not supported", BAD},
    {"weights_complex_pair", "c p weight 1 0.5 0.25 0\n", "in:1: \"0.25\" follows the weight", BAD},
    {"weights_decimal_comma", "\nc p weight 1 0,5 0\n", "in:2: \"0,5\" is not a weight", BAD},
    {"weights_nan", "c p weight 1 nan 0\n", "\"nan\" is not a weight", BAD},
    {"weights_percent", "w 1 50%\n", "\"50%\" is not a weight", BAD},
    {"weights_two_points", "1 1.000.5\n", "is not a weight", BAD},
    {"weights_bare_exponent", "1 1e\n", "is not a weight", BAD},
    {"weights_half_a_fraction", "1 1/\n", "is not a weight", BAD},
    {"weights_over_zero", "1 1/0.0\n", "divides by zero", BAD},
    {"weights_huge_exponent", "1 1e99999999999999999999\n", "in:1: the exponent of", LIMIT},
    {"weights_no_break_space", "c\xc2\xa0p weight 1 0.5\n", "in:1: cannot read \"c\\xc2\\xa0p w",
     BAD},
    {"weights_words_joined", "c p weight1 0.5\n", "in:1: cannot read \"c p weight1 0.5\"", BAD},
    {"weights_missing", "c p weight 1\n", "in:1: expected a weight, found the end", BAD},
    {"weights_literal_zero", "c p weight 0 0.5 0\n", "in:1: expected a literal", BAD},
    {"weights_huge_literal", "c p weight 4000000000 0.5 0\n", "over the limit", LIMIT},
    {"weights_conflict", "1 0.5\n1 0.6\n", "in:2: literal 1 has another weight on line 1", BAD},
    {"weights_lone_over_one", "c p weight -2 1.5 0\n", "in:1: literal -2 weighs over 1", BAD},
    {"weights_barely_over_one", "c p weight 1 1.000000000000000000000001\n", "over 1", BAD},
    {"weights_past_circuit", "w 1 1\nw 4 1\n", "in:2: a weight for variable 4, but the circ", BAD},
    {"weights_past_header", "p cnf 2 0\nw 3 1\n", "in:2: a weight for variable 3, but the he", BAD},
    {"weights_two_dialects", "w 1 0.5\nc p weight 2 0.5\n", "in:2: a \"c p weight\" line, b", BAD},
    {"weights_projected", "p cnf 3 0\nc p show 1 3 0\nw 1 1\n", "in:2: \"c p show\" leaves", BAD},
    {"weights_projected_no_header", "c p show 1 2 0\nw 1 1\n", "leaves out variable 3", BAD},
    {"weights_two_headers", "p cnf 3 0\np cnf 3 0\n", "in:2: a second header", BAD},
    {"weights_other_header", "p wcnf 3 0\n", "in:1: expected \"cnf\" after \"p\"", BAD},
    {"weights_among_clauses", "p cnf 3 0\n1 0.5\n", "a line of numbers is a clause", BAD},
    {"weights_clause_without_header", "1 2 0\n", "in:1: \"0\" follows \"LITERAL WEIGHT\"", BAD},
    {"cachet_literal", "w -1 0.5\n", "in:1: a Cachet line weighs a variable", BAD},
    {"cachet_over_one", "w 1 2\n", "in:1: variable 1 weighs over 1", BAD},
    {"cachet_negative", "w 1 -2\n", "is negative", BAD},
    {"minic2d_odd", "c weights 1 2 3\n", "in:1: 3 weights, but each variable needs two", BAD},
    {"minic2d_short", "c weights 1 2\np cnf 3 0\n", "in:1: 2 weights, but the header's 3", BAD},
    {"minic2d_twice", "c weights 1 2\nc weights 3 4\n", "in:2: a second \"c weights\"", BAD},
    {"minic2d_short_for_circuit", "c weights 1 2\n", "weighs 1 of the circuit's 3", WARNED},
    {"weights_misspelt", "c p wieght 1 0.5\nw 2 1\n", "in:1: this \"wieght\" line is", WARNED},
    {"weights_d4_lone_literal", "1 0.5\n", "in:1: literal 1 is listed without its opp", WARNED},
    {"weights_other_formula", "p cnf 2 0\nw 1 1\n", "in:1: the header declares 2", WARNED},
    {"weights_cut_in_number", "c p weight 1 0.25 0\nc p weight 2 0.2", "may be cut short", WARNED},
    {"weights_cut_in_clauses", "p cnf 3 2\nw 1 1\n1 0\n", "after 1 of the 2 clauses", WARNED},
};

static void check(const fixture *expected, ws_status status)
{
    if (expected->status != WS_OK) {
        assert_fails(status, expected->status, expected->message);
        return;
    }

    assert_ok(status);
    const char *warnings = take_warnings();
    assert_that(strstr(warnings, expected->message), "the warnings are: %s", warnings);
}

static void circuit_is_refused(void **state)
{
    const fixture *given = *state;
    ws_circuit *circuit = NULL;
    check(given, parse(given->text, strlen(given->text), &circuit));
    assert_int_equal(circuit != NULL, given->status == WS_OK);
    ws_circuit_release(circuit);
}

static void weights_are_refused(void **state)
{
    const fixture *given = *state;
    ws_weights *read = NULL;
    double logs[2][3];
    take_warnings();
    ws_status status = ws_weights_parse(given->text, strlen(given->text), "in", &read);
    if (status == WS_OK)
        status = ws_weights_get_logs(read, 3, logs[0], logs[1]);
    ws_weights_release(read);
    check(given, status);
}

int test_refusals(void)
{
    struct CMUnitTest tests[COUNT_OF(circuits) + COUNT_OF(weights)];
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        bool is_circuit = i < COUNT_OF(circuits);
        const fixture *given = is_circuit ? &circuits[i] : &weights[i - COUNT_OF(circuits)];
        tests[i] = (struct CMUnitTest){
            .name = given->name,
            .test_func = is_circuit ? circuit_is_refused : weights_are_refused,
            .initial_state = (void *)given,
        };
    }
    return cmocka_run_group_tests_name("refusals", tests, NULL, NULL);
}
