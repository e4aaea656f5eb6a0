#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/replace.h"
#include "base/sized.h"
#include "base/word_list.h"
#include "support/support.h"

TEST(long_message_survives_added_context)
{
    char log[5000];
    memset(log, 'x', sizeof log - 1);
    log[sizeof log - 1] = '\0';

    ws_set_error("%s", log);
    ws_set_error("kernel: %s", ws_last_error());
    assert_int_equal(strlen(ws_last_error()), strlen("kernel: ") + strlen(log));

    ws_set_error("short");
    assert_string_equal(ws_last_error(), "short");
}

TEST(map_agrees_with_a_plain_table)
{
    enum { KEYS = 300, STEPS = 100000 };
    bool present[KEYS] = {false};
    ws_map map = {0};
    uint64_t seed = 1;

    for (int step = 0; step < STEPS; step++) {
        uint64_t key = test_random(&seed) % KEYS;
        assert_int_equal(ws_map_get(&map, key), present[key] ? 7 * key : WS_MAP_ABSENT);
        if (present[key])
            ws_map_remove(&map, key, 7 * key);
        else
            assert_ok(ws_map_add(&map, key, 7 * key));
        present[key] = !present[key];
    }
    ws_map_free(&map);
}

TEST(array_keeps_its_items_when_it_cannot_grow)
{
    ws_u32_array array = {0};
    assert_ok(ws_array_push(&array, 42));
    assert_int_equal(ws_array_reserve(&array, SIZE_MAX / 4), WS_NO_MEMORY);
    assert_int_equal(array.items[0], 42);
    ws_array_free(&array);
}

TEST(key_keeps_fields_apart)
{
    ws_key first = {0};
    ws_key second = {0};
    ws_key_add(&first, "ab", 2);
    ws_key_add(&first, "c", 1);
    ws_key_add(&second, "a", 1);
    ws_key_add(&second, "bc", 2);
    assert_false(ws_key_equal(first, second));
}

TEST(structs_of_other_versions_are_read_by_their_size)
{
    struct {
        size_t struct_size, first, second;
    } ours;
    size_t older[] = {2 * sizeof(size_t), 5};
    size_t newer[] = {4 * sizeof(size_t), 5, 6, 0};

    assert_ok(ws_sized_read(&ours, older));
    assert_true(ours.first == 5 && ours.second == 0);
    assert_ok(ws_sized_read(&ours, newer));
    assert_int_equal(ours.second, 6);

    newer[3] = 1;
    assert_fails(ws_sized_read(&ours, newer), WS_UNSUPPORTED, "does not have");
    older[0] = 0;
    assert_fails(ws_sized_read(&ours, older), WS_INVALID, "struct_size is 0");
    older[0] = sizeof(void *);
    assert_fails(ws_sized_read(&ours, older), WS_INVALID, "set it to sizeof the struct");
}

TEST(word_list_gives_back_each_word_even_an_empty_one)
{
    ws_text list = {0};
    assert_null(ws_next_word(&list, NULL));
    assert_ok(ws_add_word(&list, "-D%s=%d", "SIZE", 4));
    assert_ok(ws_add_word(&list, "%s", ""));
    assert_ok(ws_add_word(&list, "two words"));

    ws_string_array words = {0};
    assert_ok(ws_split_words(&list, &words));
    assert_that(words.count == 3, "there are %zu words", words.count);
    assert_string_equal(words.items[0], "-DSIZE=4");
    assert_string_equal(words.items[1], "");
    assert_string_equal(words.items[2], "two words");
    ws_array_free(&words);
    ws_text_free(&list);
}

TEST(a_closed_pipe_or_a_size_limit_is_an_error_and_no_signal)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);

    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_fails(ws_file_write_all(ends[1], "the pipe", "x", 1), WS_IO_ERROR, "Broken pipe");
    close(ends[1]);

    char path[TEST_PATH_BYTES];
    struct rlimit before;
    test_scratch_path(path, "large");
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, before.rlim_max});
    ws_status status = ws_file_replace(path, "four", 4);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, WS_IO_ERROR, "File too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_message_survives_added_context),
        cmocka_unit_test(map_agrees_with_a_plain_table),
        cmocka_unit_test(array_keeps_its_items_when_it_cannot_grow),
        cmocka_unit_test(key_keeps_fields_apart),
        cmocka_unit_test(word_list_gives_back_each_word_even_an_empty_one),
        cmocka_unit_test(structs_of_other_versions_are_read_by_their_size),
        cmocka_unit_test(a_closed_pipe_or_a_size_limit_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
