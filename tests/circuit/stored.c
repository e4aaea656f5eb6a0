/* A lowered circuit in a store is code: it is run only if it is trusted, and if it is possible. */
#include "circuit/lowering/stored.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "store/store.h"
#include "support/support.h"

static const ws_lowering how = {.gradients = true};
static ws_circuit *circuit;
static ws_store *store;
static ws_key key;

static bool is_taken_from_store(void)
{
    ws_program program;
    bool from_store;
    assert_ok(ws_lower_once(circuit, how, store, &program, &from_store));
    assert_int_equal(program.variables, 2);
    ws_program_free(&program);
    return from_store;
}

TEST(what_others_can_write_is_lowered_again)
{
    char path[PATH_MAX];
    ws_store_key_path(store, key, ".blob", path);
    is_taken_from_store();

    /* The entry, and then each folder above it. */
    for (; strlen(path) >= strlen(ws_store_path(store)); *strrchr(path, '/') = '\0') {
        assert_true(is_taken_from_store());
        assert_int_equal(chmod(path, S_IRWXU | S_IRWXO), 0);
        assert_false(is_taken_from_store());
        assert_int_equal(chmod(path, S_IRWXU), 0);
    }
}

TEST(an_entry_with_impossible_figures_is_a_miss)
{
    for (int field = 0; field < 4; field++) {
        ws_program program;
        assert_ok(ws_lower(circuit, how, &program));
        program.roundings = field == 0 ? NAN : program.roundings;
        program.root_roundings = field == 1 ? -1 : program.root_roundings;
        program.used_variables += field == 2;
        program.term_count = field == 3 ? UINT64_MAX : program.term_count;
        ws_program_keep(store, key, &program, (ws_program_note){0});
        ws_program_free(&program);

        assert_false(is_taken_from_store());
        assert_true(is_taken_from_store());
    }
}

static int begin(void **state)
{
    (void)state;
    const char text[] = "nnf 3 2 2\nL 1\nL -2\nA 2 0 1\n";
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "store");
    assert_ok(ws_circuit_parse(text, strlen(text), NULL, &circuit));
    key = ws_program_key(ws_circuit_digest(circuit), how);
    return ws_store_open(&(ws_store_options){sizeof(ws_store_options), .path = path}, &store);
}

static int end(void **state)
{
    (void)state;
    ws_circuit_release(circuit);
    ws_store_release(store);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_others_can_write_is_lowered_again),
        cmocka_unit_test(an_entry_with_impossible_figures_is_a_miss),
    };
    return cmocka_run_group_tests(tests, begin, end);
}
