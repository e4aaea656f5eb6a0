/* Circuits on the host: reading, building, counting, checking and saving. */
#include <math.h>

#include "circuit/circuit.h"
#include "faults/scenario.h"

static ws_status check_count(const ws_circuit *circuit, int32_t literal, const char *wanted)
{
    OWNED(counts) counts = NULL;
    char digits[32] = "";
    ws_count_options options = {.struct_size = sizeof options, .per_variable = literal != 0};
    STEP(ws_circuit_count(circuit, &options, &counts));
    STEP(ws_counts_get(counts, literal, 10, digits, sizeof digits));
    EXPECT(strcmp(digits, wanted) == 0);
    return WS_OK;
}

/* Each holds the same function. Only the vtree tells that the SDD has a third variable. */
static void write_files(void)
{
    write_text("c2d.nnf", EITHER_CIRCUIT);
    write_text("d4.nnf", "o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 2 0\n");
    write_text("x.sdd", "sdd 5\nL 1 0 1\nT 2\nL 3 0 -1\nL 4 2 2\nD 0 1 2 1 2 3 4\n");
    write_text("x.vtree", "vtree 5\nL 0 1\nL 2 2\nL 4 3\nI 3 2 4\nI 1 0 3\n");
    write_text("weights", "c p weight 1 0.25 0\nc p weight -1 0.75 0\n");
}

static ws_status load_and_count(const char *name, const char *models)
{
    OWNED(circuit) circuit = NULL;
    STEP(ws_circuit_load(path_of(name), NULL, &circuit));
    return check_count(circuit, WS_ALL_MODELS, models);
}

static ws_status run_readers(void)
{
    WS_TRY(load_and_count("c2d.nnf", "6"));
    WS_TRY(load_and_count("d4.nnf", "3"));
    WS_TRY(load_and_count("x.sdd", "6"));

    /* The first run meets no fault. */
    static uint64_t first_key;
    uint64_t key = 0;
    STEP(ws_circuit_file_key(path_of("x.sdd"), NULL, &key));
    first_key = first_key ? first_key : key;
    EXPECT(key == first_key);

    OWNED(weights) weights = NULL;
    double log_true[2], log_false[2];
    STEP(ws_weights_load(path_of("weights"), &weights));
    STEP(ws_weights_get_logs(weights, 2, log_true, log_false));
    EXPECT(is_near(log_true[0], log(0.25)) && is_near(log_false[0], log(0.75)));
    return WS_OK;
}

const scenario reader_scenario = {"circuit readers", run_readers, .prepare = write_files,
                                  .needs_no_device = true};

/* A builder keeps its first failure. */
static ws_status build_two_of_five(ws_circuit **circuit)
{
    OWNED(builder) builder = NULL;
    STEP(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly(builder, 2, (int32_t[]){1, 2, 3, 4, 5}, 5);
    ws_circuit_options options = {.struct_size = sizeof options, .variables = 70};
    return ws_builder_finish(builder, &root, 1, &options, circuit);
}

static ws_status import(ws_circuit **circuit)
{
    ws_xgcf xgcf = {.struct_size = sizeof xgcf,
                    .node_count = 3,
                    .root = 2,
                    .node_types.host = (uint8_t[]){WS_XGCF_TRUE, WS_XGCF_LITERAL, WS_XGCF_DECISION},
                    .literals.host = (int32_t[]){0, 2, 0},
                    .decision_variables.host = (uint32_t[]){0, 0, 1},
                    .decision_false_children.host = (uint32_t[]){0, 0, 1},
                    .decision_true_children.host = (uint32_t[]){0, 0, 0}};
    ws_circuit_options options = {.struct_size = sizeof options, .variables = 4};
    return ws_circuit_from_xgcf(&xgcf, &options, circuit);
}

static ws_status run_queries(void)
{
    OWNED(circuit) built = NULL;
    ws_check_report report = {.struct_size = sizeof report};
    STEP(build_two_of_five(&built));
    WS_TRY(check_count(built, 1, "147573952589676412928")); /* 4 * 2^65. */
    STEP(ws_circuit_check(built, NULL, &report));
    EXPECT(report.determinism == WS_DETERMINISM_PROVED);

    /* Not deterministic, so that a check runs both of its searches. */
    static const char overlapping[] =
        "nnf 7 6 90\nL 1\nL 2\nL -3\nA 2 0 1\nL 3\nA 2 3 2\nO 0 3 5 3 4\n";
    OWNED(circuit) unsound = NULL;
    STEP(ws_circuit_parse(overlapping, strlen(overlapping), NULL, &unsound));
    STEP(ws_circuit_check(unsound, NULL, &report));
    EXPECT(report.determinism == WS_DETERMINISM_REFUTED);

    OWNED(circuit) imported = NULL;
    OWNED(circuit) widened = NULL;
    STEP(import(&imported));
    STEP(ws_circuit_with_free_variables(imported, (uint8_t[]){0, 0, 1, 0}, &widened));
    return check_count(widened, 2, "8");
}

const scenario query_scenario = {"counts and checks", run_queries, .needs_no_device = true,
                                 .uses_no_files = true};

static void write_old_file(void)
{
    write_text("saved", "nnf 1 0 1\nL 1\n");
}

static ws_status run_saving(void)
{
    OWNED(circuit) circuit = NULL;
    OWNED(circuit) loaded = NULL;
    STEP(ws_circuit_parse(EITHER_CIRCUIT, strlen(EITHER_CIRCUIT), NULL, &circuit));
    STEP(ws_circuit_save(circuit, path_of("saved")));
    STEP(ws_circuit_load(path_of("saved"), NULL, &loaded));
    EXPECT(ws_circuit_key(loaded) == ws_circuit_key(circuit));
    return WS_OK;
}

static void check_file_is_old_or_new(void)
{
    OWNED(circuit) circuit = NULL;
    ws_circuit_info info = {.struct_size = sizeof info};
    EXPECT(ws_circuit_load(path_of("saved"), NULL, &circuit) == WS_OK &&
           ws_circuit_get_info(circuit, &info) == WS_OK);
    note_read(info.variables == 3);
}

const scenario saving_scenario = {"saving circuits", run_saving, .prepare = write_old_file,
                                  .inspect = check_file_is_old_or_new, .needs_no_device = true};
