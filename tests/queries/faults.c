/* The host's queries when memory or the disk runs out. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "circuit/circuit.h"
#include "kernel/faults.h"
#include "queries.h"

/* Not deterministic, so that a check runs both of its searches. */
static const char overlapping[] =
    "nnf 7 6 90\nL 1\nL 2\nL -3\nA 2 0 1\nL 3\nA 2 3 2\nO 0 3 5 3 4\n";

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

typedef struct objects {
    ws_circuit *unsound, *imported, *widened, *loaded;
    ws_counts *counts;
    ws_check_report report;
    char digits[8];
} objects;

static ws_status use_everything(const char *path, objects *made)
{
    uint64_t key;
    ws_count_options options = {.struct_size = sizeof options, .per_variable = true};
    WS_TRY(import(&made->imported));
    WS_TRY(ws_circuit_with_free_variables(made->imported, (uint8_t[]){0, 0, 1, 0}, &made->widened));
    WS_TRY(ws_circuit_save(made->widened, path));
    WS_TRY(ws_circuit_file_key(path, NULL, &key));
    WS_TRY(ws_circuit_load(path, NULL, &made->loaded));
    WS_TRY(ws_circuit_count(made->loaded, &options, &made->counts));
    WS_TRY(ws_counts_get(made->counts, 2, 10, made->digits, sizeof made->digits));
    WS_TRY(ws_circuit_parse(overlapping, strlen(overlapping), NULL, &made->unsound));
    return ws_circuit_check(made->unsound, NULL, &made->report);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "saved.wsc");
    bool reached = true;
    for (int failing = 1; reached; failing++) {
        objects made = {.report.struct_size = sizeof made.report};
        faults.failing_allocation = failing;
        ws_status status = use_everything(path, &made);
        reached = faults.failing_allocation == 0;
        faults.failing_allocation = 0;

        assert_that(status == (reached ? WS_NO_MEMORY : WS_OK), "allocation %d gives %s: %s",
                    failing, ws_status_name(status), ws_last_error());
        if (!reached) {
            assert_string_equal(made.digits, "8");
            assert_int_equal(made.report.determinism, WS_DETERMINISM_REFUTED);
        }
        ws_counts_release(made.counts);
        ws_circuit_release(made.unsound);
        ws_circuit_release(made.imported);
        ws_circuit_release(made.widened);
        ws_circuit_release(made.loaded);
    }
}

static void a_full_disk_leaves_the_old_file_and_no_other(void **state)
{
    (void)state;
    /* Writes fail only under a path with both of these names. */
    char folder[TEST_PATH_BYTES], path[TEST_PATH_BYTES];
    test_scratch_path(folder, "case-full");
    assert_int_equal(mkdir(folder, 0700), 0);
    test_scratch_path(folder, "case-full/cache");
    assert_int_equal(mkdir(folder, 0700), 0);
    test_scratch_path(path, "case-full/cache/saved.wsc");
    test_write_file(path, "old", 3);

    ws_circuit *circuit = parse_text(overlapping, 0);
    faults.write_error = ENOSPC;
    assert_fails(ws_circuit_save(circuit, path), WS_IO_ERROR, "saved.wsc");
    faults.write_error = 0;
    ws_circuit_release(circuit);

    char *content = test_file_content(path, NULL);
    assert_string_equal(content, "old");
    free(content);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_full_disk_leaves_the_old_file_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
