/* Circuit files mean the same however they are spelt. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats.h"

static const char *const samples[] = {sample_c2d, sample_d4, sample_sdd};

static void assert_means(const char *text, unsigned models)
{
    ws_circuit *circuit = NULL;
    assert_ok(parse(text, strlen(text), &circuit));
    assert_int_equal(take_models(circuit), models);
    assert_string_equal(take_warnings(), "");
}

static ws_circuit_info info_of(const char *path, const ws_circuit_options *options)
{
    ws_circuit *circuit = NULL;
    ws_circuit_info info = {.struct_size = sizeof info};
    assert_ok(ws_circuit_load(path, options, &circuit));
    assert_ok(ws_circuit_get_info(circuit, &info));
    ws_circuit_release(circuit);
    return info;
}

static void write_scratch(char path[TEST_PATH_BYTES], const char *name, const char *text)
{
    test_scratch_path(path, name);
    test_write_file(path, text, strlen(text));
}

TEST(every_spelling_means_the_same)
{
    static const struct {
        const char *start, *blank, *newline, *end;
    } spellings[] = {
        {"", " ", "\n", "\n"},
        {"", " ", "\n", ""},
        {"", " ", "\r\n", "\r\n"},
        {"", " ", "\r", "\r"},
        {"\xef\xbb\xbf", " ", "\n", "\n"},
        {"\xef\xbb\xbf"
         "c caf\xc3\xa9\r\n",
         "\t", "\r\n", "\r"},
        {"\n\n  ", "  \t ", " \t\n\n   ", "\n\n \n"},
        {"c nnf 1 1 1\ncomment\n", " ", "\nc\n c L 1\n", "\nc the end"},
    };

    for (size_t i = 0; i < COUNT_OF(samples) * COUNT_OF(spellings); i++) {
        size_t way = i / COUNT_OF(samples);
        ws_text text = {0};
        ws_text_print(&text, "%s", spellings[way].start);
        for (const char *at = samples[i % COUNT_OF(samples)]; at[1]; at++) {
            if (*at == ' ' || *at == '\n')
                ws_text_print(&text, "%s",
                              *at == ' ' ? spellings[way].blank : spellings[way].newline);
            else
                ws_text_append(&text, at, 1);
        }
        assert_ok(ws_text_print(&text, "%s", spellings[way].end));
        assert_means(text.items, SAMPLE_MODELS);
        ws_text_free(&text);
    }
}

TEST(constants_are_read_in_each_format)
{
    const char *truths[] = {"nnf 0 0 3\n", "nnf 1 0 3\nA 0\n", "t 1 0\n", "sdd 1\nT 0\n"};
    const char *falsehoods[] = {"nnf 1 0 3\nO 0 0\n", "f 1 0", "o 1 0\nf 2 0\n1 2 1 0\n",
                                "sdd 1\nF 0"};
    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        assert_means(truths[i], UINT8_MAX);
        assert_means(falsehoods[i], 0);
    }
}

TEST(ids_may_be_huge_and_arcs_come_first)
{
    assert_means("900000000000000000 0 1 2 0\n900000000000000000 0 -1 -3 0\n"
                 "o 900000000000000000 0\nt 0 0\n",
                 SAMPLE_MODELS);
    assert_means("sdd 3\nL 4000000000 0 1\nL 0 2 2\nD 8000000000 1 1 4000000000 0\n", 0x88);
}

TEST(c2d_header_may_count_too_few)
{
    assert_means("nnf 1 0 3\nL 1\nL 2\nA 2 0 1\n", 0x88);
}

/* The reader's window is 64 KiB, so this moves its edge over every byte of a line and its CRLF. */
TEST(lines_are_counted_across_the_window)
{
    for (int padding = (1 << 16) - 30; padding < (1 << 16) + 2; padding++) {
        ws_text text = {0};
        ws_circuit *circuit = NULL;
        assert_ok(ws_text_print(&text, "c%*s\r\nnnf 1 0 20\r\n\r\nL -21\r\n", padding, ""));
        assert_fails(parse(text.items, text.count, &circuit), WS_BAD_INPUT, "in:4: literal -21 is");
        ws_text_free(&text);
    }
}

TEST(deep_chains_and_long_lines_are_read)
{
    enum { LENGTH = 200000 };
    ws_text text = {0};
    for (int node = 1; node < LENGTH; node++)
        ws_text_print(&text, "o %d 0\n%d %d 0\n", node, node, node + 1);
    assert_ok(ws_text_print(&text, "o %d 0\nt 0 0\n%d 0 1%*s2 0\n", LENGTH, LENGTH, LENGTH, ""));
    assert_means(text.items, 0x88);
    ws_text_free(&text);
}

TEST(no_cut_is_silently_misread)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        for (size_t size = 0; size + 1 < strlen(samples[i]); size++) {
            ws_circuit *circuit = NULL;
            ws_status status = parse(samples[i], size, &circuit);
            ws_circuit_release(circuit);
            assert_that(status == WS_BAD_INPUT || strstr(take_warnings(), "cut short"),
                        "no complaint about \"%.*s\"", (int)size, samples[i]);
        }
    }
}

TEST(cut_inside_the_last_number_is_noticed)
{
    const char text[] = "sdd 4\nL 5 0 1\nL 1 2 2\nL 12 4 3\nD 0 1 1 5 12\n";
    ws_circuit *circuit = NULL;
    assert_ok(parse(text, strlen(text) - 2, &circuit));
    ws_circuit_release(circuit);
    assert_non_null(strstr(take_warnings(), "in:5: the last line has no newline"));
}

TEST(zero_bytes_cannot_hide_in_a_comment)
{
    const char text[] = "nnf 1 0 1\nL 1\nc \0\0\0\0 5\n";
    ws_circuit *circuit = NULL;
    assert_fails(parse(text, sizeof text - 1, &circuit), WS_BAD_INPUT, "in:3: a zero byte");
}

TEST(damaged_files_load_or_fail_cleanly)
{
    static const char alphabet[] = "0123456789--  \n\n\rLAODTFoatfc\xef";
    uint64_t seed = 7;
    for (size_t round = 0; round < 6000; round++) {
        char text[128];
        size_t size = (size_t)snprintf(text, sizeof text, "%s", samples[round % COUNT_OF(samples)]);
        for (size_t change = 0; change <= round % 4; change++)
            text[test_random(&seed) % size] = alphabet[test_random(&seed) % (sizeof alphabet - 1)];

        ws_circuit *circuit = NULL;
        ws_status status = parse(text, size, &circuit);
        if (status != WS_OK)
            assert_fails(status, WS_BAD_INPUT, "in:");
        ws_circuit_release(circuit);
    }
}

TEST(variable_count_comes_from_the_best_source)
{
    char path[TEST_PATH_BYTES];
    char vtree[TEST_PATH_BYTES];
    ws_circuit_options at_least = {.struct_size = sizeof at_least, .min_variables = 6};
    ws_circuit_options exactly = {.struct_size = sizeof exactly, .variables = 9};

    write_scratch(path, "a.b.sdd.xz", sample_sdd);
    assert_true(info_of(path, NULL).variables_guessed);
    assert_int_equal(info_of(path, NULL).variables, 3);
    assert_int_equal(info_of(path, &at_least).variables, 6);

    write_scratch(vtree, "a.b.vtree",
                  "c x\r\nvtree 7\r\nL 0 1\nL 2 2\nI 1 0 2\nL 4 4\nL 6 3\nI 5 4 6\nI 3 1 5");
    assert_false(info_of(path, NULL).variables_guessed);
    assert_int_equal(info_of(path, &at_least).variables, 4);
    assert_int_equal(info_of(path, &exactly).variables, 9);

    write_scratch(path, "c.nnf", sample_c2d);
    assert_int_equal(info_of(path, &at_least).variables, 3);
    assert_int_equal(info_of(path, &exactly).variables, 9);

    ws_circuit *circuit = NULL;
    exactly.variables = 2;
    assert_fails(ws_circuit_load(path, &exactly, &circuit), WS_BAD_INPUT, "c.nnf:6: literal -3 is");
}

TEST(broken_vtree_is_refused)
{
    static const char *const fixtures[][2] = {
        {"", "v.vtree:1: expected the header"},
        {"vtree 5\nL 0 1\nL 2 2\n", "v.vtree:3: the file is cut short"},
        {"vtree 3\nL 0 1\nL 2 1\nI 1 0 2\n", "v.vtree:3: variable 1 has a leaf already"},
        {"vtree 1\nD 0 1\n", "v.vtree:2: expected a vtree node"},
        {"vtree 1\nL 0 0\n", "v.vtree:2: expected a variable"},
        {"vtree 1\nL 0 1\n",
         "v.sdd:3: literal 2 is out of range: the variable count is 1, from the .vtree"},
    };
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        char path[TEST_PATH_BYTES];
        ws_circuit *circuit = NULL;
        write_scratch(path, "v.vtree", fixtures[i][0]);
        write_scratch(path, "v.sdd", sample_sdd);
        assert_fails(ws_circuit_load(path, NULL, &circuit), WS_BAD_INPUT, fixtures[i][1]);
    }
}

TEST(path_that_is_no_file_is_named)
{
    ws_circuit *circuit = NULL;
    assert_fails(ws_circuit_load("no/such.nnf", NULL, &circuit), WS_NOT_FOUND, "no/such.nnf");
    assert_fails(ws_circuit_load("src", NULL, &circuit), WS_IO_ERROR, "cannot read src");
    assert_fails(ws_circuit_load(NULL, NULL, &circuit), WS_INVALID, "`path` is NULL");
}

TEST(odd_files_are_refused_with_their_cause)
{
    static const char *const files[][2] = {
        {"circuits/odd/d4-certified.nnf", "certified dialect"},
        {"circuits/odd/not-decomposable.nnf", "not decomposable"},
        {"circuits/odd/text-above-header.nnf", ":1: text stands before the header"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[TEST_PATH_BYTES];
        ws_circuit *circuit = NULL;
        test_shared_path(path, files[i][0]);
        assert_fails(ws_circuit_load(path, NULL, &circuit), WS_BAD_INPUT, files[i][1]);
    }
}

/* The benchmark circuits are left to the tests that evaluate them. */
TEST(real_files_load_with_their_count_and_no_warning)
{
    char path[TEST_PATH_BYTES];
    test_shared_path(path, "circuits/cases.tsv");
    FILE *cases = fopen(path, "r");
    assert_that(cases, "cannot open %s", path);

    int loaded = 0;
    char name[256] = "circuits/";
    char count[16];
    take_warnings();
    while (fscanf(cases, "%200s %15s%*[^\n]", name + strlen("circuits/"), count) == 2) {
        if (!strstr(name, "/made/") && !strstr(name, "/public/"))
            continue;
        test_shared_path(path, name);
        ws_circuit_info info = info_of(path, NULL);
        unsigned long variables = strtoul(count, NULL, 10);
        assert_that(info.variables_guessed ? info.variables <= variables
                                           : info.variables == variables,
                    "%s has %u variables", name, info.variables);
        loaded++;
    }
    fclose(cases);
    assert_string_equal(take_warnings(), "");
    assert_true(loaded > 100);
}

int test_circuits(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_means_the_same),
        cmocka_unit_test(constants_are_read_in_each_format),
        cmocka_unit_test(ids_may_be_huge_and_arcs_come_first),
        cmocka_unit_test(c2d_header_may_count_too_few),
        cmocka_unit_test(lines_are_counted_across_the_window),
        cmocka_unit_test(deep_chains_and_long_lines_are_read),
        cmocka_unit_test(no_cut_is_silently_misread),
        cmocka_unit_test(cut_inside_the_last_number_is_noticed),
        cmocka_unit_test(zero_bytes_cannot_hide_in_a_comment),
        cmocka_unit_test(damaged_files_load_or_fail_cleanly),
        cmocka_unit_test(variable_count_comes_from_the_best_source),
        cmocka_unit_test(broken_vtree_is_refused),
        cmocka_unit_test(path_that_is_no_file_is_named),
        cmocka_unit_test(odd_files_are_refused_with_their_cause),
        cmocka_unit_test(real_files_load_with_their_count_and_no_warning),
    };
    return cmocka_run_group_tests_name("circuits", tests, NULL, NULL);
}
