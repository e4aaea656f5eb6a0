/* Circuits from XGCF arrays, and the free variables that go with them. */
#include <math.h>

#include "circuit/circuit.h"
#include "queries.h"

enum { NODES = 8, UNREAD = 999 };

/* Node 0 decides x1: x2 and not x3 if it is true, and else node 2, which is x3 or false. Node 7 is
 * in no level. */
typedef struct arrays {
    uint8_t types[NODES];
    uint32_t offsets[NODES + 1], children[4];
    int32_t literals[NODES];
    uint32_t variables[NODES], if_false[NODES], if_true[NODES];
    uint32_t level_offsets[5], level_nodes[7];
} arrays;

static const arrays sample = {
    .types = {5, 3, 4, 2, 2, 2, 0, 77},
    .offsets = {0, 0, 2, 4, 4, 4, 4, 4, 4},
    .children = {3, 4, 5, 6},
    .literals = {UNREAD, UNREAD, UNREAD, 2, -3, 3, UNREAD, UNREAD},
    .variables = {1, UNREAD},
    .if_false = {2, UNREAD},
    .if_true = {1, UNREAD},
    .level_offsets = {0, 4, 4, 6, 7},
    .level_nodes = {6, 5, 4, 3, 1, 2, 0},
};

#define PLACE(field)                                                                               \
    (buffer ? (ws_xgcf_array){NULL, buffer, offsetof(arrays, field)}                               \
            : (ws_xgcf_array){.host = host->field})

static ws_xgcf describe(const arrays *host, ws_buffer *buffer)
{
    static const uint32_t named[] = {1, 6};
    return (ws_xgcf){
        .struct_size = sizeof(ws_xgcf),
        .node_count = NODES,
        .edge_count = 4,
        .level_count = 4,
        .node_types = PLACE(types),
        .child_offsets = PLACE(offsets),
        .child_indices = PLACE(children),
        .literals = PLACE(literals),
        .decision_variables = PLACE(variables),
        .decision_false_children = PLACE(if_false),
        .decision_true_children = PLACE(if_true),
        .level_offsets = PLACE(level_offsets),
        .level_nodes = PLACE(level_nodes),
        .named_nodes = named,
        .named_count = COUNT_OF(named),
    };
}

static ws_circuit *import(ws_xgcf xgcf, uint32_t variables)
{
    ws_circuit *circuit;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_circuit_from_xgcf(&xgcf, &options, &circuit));
    return circuit;
}

/* As written, where variable v weighs v + 1 if true and 10 v if false. */
static void check_values(ws_circuit *circuit, double first, double second, double third)
{
    ws_device *device;
    ws_plan *plan;
    ws_plan_options options = {.struct_size = sizeof options, .as_written = true};
    assert_ok(ws_device_open("cpu", &device));
    assert_ok(ws_plan_create(device, circuit, &options, &plan));

    double log_z[3];
    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = 1,
                                     .input = WS_INPUT_WEIGHTS,
                                     .weights_true = (double[]){2, 3, 4, 5, 6},
                                     .weights_false = (double[]){10, 20, 30, 40, 50},
                                     .log_z = log_z};
    assert_ok(ws_plan_evaluate_host(plan, &evaluation));
    const double wanted[] = {first, second, third};
    for (int root = 0; root < 3; root++)
        assert_that(fabs(exp(log_z[root]) - wanted[root]) <= 1e-9 * wanted[root],
                    "root %d has Z = %g, not %g", root, exp(log_z[root]), wanted[root]);
    ws_plan_release(plan);
    ws_device_release(device);
}

static void check_source(const ws_circuit *circuit)
{
    ws_circuit_info info = info_of(circuit);
    assert_true(info.source_nodes == NODES && info.source_edges == 4 && info.source_levels == 4 &&
                info.source_root == 0);
}

TEST(named_nodes_become_roots_and_figures_survive_saving)
{
    ws_circuit *circuit = import(describe(&sample, NULL), 0);
    assert_int_equal(info_of(circuit).variables, 3);
    check_values(circuit, 2 * 3 * 30 + 10 * 4, 3 * 30, 0);
    check_source(circuit);

    char bytes[256];
    size_t size;
    assert_ok(ws_circuit_serialize(circuit, bytes, sizeof bytes, &size));
    ws_circuit_release(circuit);
    assert_ok(ws_circuit_parse(bytes, size, NULL, &circuit));
    check_source(circuit);
    ws_circuit_release(circuit);
}

TEST(unneeded_arrays_and_levels_may_be_absent)
{
    ws_xgcf xgcf = {.struct_size = sizeof xgcf,
                    .node_count = 3,
                    .root = 2,
                    .node_types.host = (uint8_t[]){WS_XGCF_FALSE, WS_XGCF_TRUE, WS_XGCF_DECISION},
                    .decision_variables.host = (uint32_t[]){0, 0, 2},
                    .decision_false_children.host = (uint32_t[]){0, 0, 1},
                    .decision_true_children.host = (uint32_t[]){0, 0, 0}};
    assert_int_equal(take_key(import(xgcf, 0)), take_key(parse_text("nnf 1 0 2\nL -2\n", 0)));
}

#define assert_edit_fails(edit, status, message)                                                   \
    do {                                                                                           \
        arrays host = sample;                                                                      \
        ws_xgcf xgcf = describe(&host, NULL);                                                      \
        ws_circuit *circuit;                                                                       \
        edit;                                                                                      \
        assert_fails(ws_circuit_from_xgcf(&xgcf, NULL, &circuit), status, message);                \
    } while (0)

TEST(malformed_nodes_are_refused_by_number)
{
    assert_edit_fails(host.types[3] = 6, WS_BAD_INPUT, "XGCF: node 3: its type is 6");
    assert_edit_fails(host.literals[3] = 0, WS_BAD_INPUT, "node 3: its literal is 0");
    assert_edit_fails(host.literals[3] = INT32_MIN, WS_OVER_LIMIT, "node 3: literal -2147483648");
    assert_edit_fails(host.literals[3] = 3, WS_BAD_INPUT, "XGCF: node 1: not decomposable");
    assert_edit_fails(host.variables[0] = 2, WS_BAD_INPUT, "node 0: not decomposable");
    assert_edit_fails(host.variables[0] = 0, WS_BAD_INPUT, "node 0: it decides variable 0");
    assert_edit_fails(host.variables[0] = UINT32_MAX, WS_OVER_LIMIT, "variable 4294967295");
    assert_edit_fails(host.children[0] = 8, WS_BAD_INPUT, "node 1: its child 8 is outside");
    assert_edit_fails(host.children[2] = 1, WS_BAD_INPUT, "node 2: its child 1 is not in a lower");
    assert_edit_fails(host.if_true[0] = 0, WS_BAD_INPUT, "node 0: its child 0 is not in a lower");
    assert_edit_fails(host.offsets[1] = 3, WS_BAD_INPUT, "node 1: its child offsets, 3 and 2");
    assert_edit_fails(host.offsets[3] = 5, WS_BAD_INPUT, "no range of the 4 edges");
}

TEST(malformed_layouts_are_refused)
{
    assert_edit_fails(host.level_offsets[0] = 1, WS_BAD_INPUT, "level_offsets[0] is 1");
    assert_edit_fails(host.level_offsets[2] = 3, WS_BAD_INPUT, "level_offsets[2] is 3");
    assert_edit_fails(host.level_offsets[4] = 9, WS_BAD_INPUT, "level_offsets[4] is 9");
    assert_edit_fails(host.level_nodes[6] = 8, WS_BAD_INPUT, "level 3 lists node 8");
    assert_edit_fails(host.level_nodes[6] = 5, WS_BAD_INPUT, "level 0 and again in level 3");
    assert_edit_fails(xgcf.root = 7, WS_BAD_INPUT, "the root 7 is in no level");
    assert_edit_fails(xgcf.root = 8, WS_BAD_INPUT, "the root 8 is outside");
    assert_edit_fails(xgcf.named_nodes = host.if_true, WS_BAD_INPUT, "the named node 999");
    assert_edit_fails(xgcf.named_nodes = NULL, WS_INVALID, "`named_nodes` is NULL");
    assert_edit_fails(xgcf.literals.host = NULL, WS_INVALID, "`literals` is absent");
    assert_edit_fails(xgcf.node_types.host = NULL, WS_INVALID, "`node_types` is absent");
    assert_edit_fails(xgcf.literals.offset = 4, WS_INVALID, "takes no buffer or offset");
    assert_edit_fails(xgcf.level_count = 0, WS_INVALID, "`level_count` is 0");
    assert_edit_fails(xgcf.node_count = UINT32_MAX, WS_OVER_LIMIT, "4294967295 nodes");
}

TEST(free_variables_multiply_the_first_root_only)
{
    ws_circuit *circuit = import(describe(&sample, NULL), 5);
    ws_circuit *copy;
    assert_ok(ws_circuit_with_free_variables(circuit, (uint8_t[]){0, 0, 0, 1, 9}, &copy));
    check_values(copy, 220 * 45 * 56, 90, 0);
    check_source(copy);
    ws_circuit_release(copy);

    assert_ok(ws_circuit_with_free_variables(circuit, (uint8_t[5]){0}, &copy));
    assert_int_equal(take_key(copy), ws_circuit_key(circuit));
    assert_fails(ws_circuit_with_free_variables(circuit, (uint8_t[]){0, 1, 0, 1, 0}, &copy),
                 WS_INVALID, "variable 2 is marked free");
    ws_circuit_release(circuit);

    /* Only another root mentions x1 and x2. */
    ws_xgcf xgcf = describe(&sample, NULL);
    xgcf.root = 5;
    circuit = import(xgcf, 0);
    assert_ok(ws_circuit_with_free_variables(circuit, (uint8_t[]){0, 1, 0}, &copy));
    check_values(copy, 4 * 23, 90, 0);
    ws_circuit_release(copy);
    ws_circuit_release(circuit);
}

static void buffers_give_the_same_circuit(void **state)
{
    ws_device *device;
    ws_buffer *buffer;
    ws_buffer_options contents = {.struct_size = sizeof contents, .contents = &sample};
    assert_ok(ws_device_open(*state, &device));
    assert_ok(ws_buffer_create(device, sizeof sample, &contents, &buffer));

    ws_xgcf xgcf = describe(&sample, buffer);
    xgcf.literals = (ws_xgcf_array){.host = sample.literals};
    assert_int_equal(take_key(import(xgcf, 0)), take_key(import(describe(&sample, NULL), 0)));

    ws_circuit *circuit;
    xgcf.level_nodes.offset += 4;
    assert_fails(ws_circuit_from_xgcf(&xgcf, NULL, &circuit), WS_INVALID,
                 "`level_nodes` needs 28 bytes");
    ws_buffer_release(buffer);
    ws_device_release(device);
}

static int test_on_device(const char *name)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(buffers_give_the_same_circuit, (void *)name),
    };
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_nodes_become_roots_and_figures_survive_saving),
        cmocka_unit_test(unneeded_arrays_and_levels_may_be_absent),
        cmocka_unit_test(malformed_nodes_are_refused_by_number),
        cmocka_unit_test(malformed_layouts_are_refused),
        cmocka_unit_test(free_variables_multiply_the_first_root_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + test_each_device(test_on_device) != 0;
}
