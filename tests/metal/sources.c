/* Source text: headers, macros, options, and what the compiler says. */
#include <stdio.h>
#include <sys/stat.h>

#include "metal/metal.h"

/* The path is valid until the next call. */
static const char *write_text(const char *relative, const char *text)
{
    static char path[TEST_PATH_BYTES];
    test_scratch_path(path, relative);
    char *slash = strrchr(path, '/');
    *slash = 0;
    mkdir(path, S_IRWXU);
    *slash = '/';
    test_write_file(path, text, strlen(text));
    return path;
}

TEST(headers_are_found_in_memory_then_beside_their_includer_then_in_folders)
{
    char folder[TEST_PATH_BYTES];
    test_scratch_path(folder, "folder");
    write_text("folder/a.h", "#error the folder comes last\n");
    write_text("folder/c.h", "#include \"d.h\"\n#define C 300\n");
    write_text("folder/d.h", "\xef\xbb\xbf#define D 4000");
    write_text("order/a.h", "#define A 1\r\n");
    write_text("order/b.h", "#error memory comes first\n");
    write_text("order/c.h", "#error <c.h> does not look here\n");
    write_text("order/d.h", "#error the includer's folder comes first\n");
    const char *path = write_text("order/k.metal",
                                  "#include <metal_stdlib>\n#include \"a.h\"\n # include\"b.h\"\n"
                                  "#include <c.h> /* over\ntwo lines */\n" STORE("A + B + C + D"));

    ws_header header = {"b.h", "#define B 20"};
    assert_int_equal(value_of(must_load(SOURCE(.path = path, .include_dirs = WORDS(folder),
                                               .headers = &header, .header_count = 1))),
                     4321);
}

TEST(guards_conditions_and_comments_mean_what_they_do_in_c)
{
    const ws_header headers[] = {
        {"once.h", "#ifdef OTHER\n#endif\n#pragma once\nconstant int one = 1;\n"},
        {"ping.h",
         "#ifndef PING\n#define PING\n#include \"pong.h\"\nconstant int ten = 10;\n#endif"},
        {"pong.h", "#include \"ping.h\"\n#include \"once.h\"\n"},
        {"again.h", "+ 100"},
        {"never.h", "*/\n#error this is in a comment\n"},
    };
    const char *code = "#if 0\n#include \"once.h\"\n#include \"missing.h\"\n#endif\n"
                       "#include \"ping.h\"\n#include \"once.h\"\n#include \"once.h\"\n"
                       "/*\n#include \"never.h\"\n*/ // \\\n#include \"never.h\"\n"
                       "constant char text[] = \"/*\";\n"
                       "#define SUM one + \\\n ten\n" //
        STORE("SUM\n#include \"again.h\"\n#include \"again.h\"\n");
    ws_kernel_source source =
        SOURCE(.code = code, .headers = headers, .header_count = COUNT_OF(headers));
    assert_int_equal(value_of(must_load(source)), 211);
}

TEST(a_raw_string_holds_no_comment_and_no_directive)
{
    const ws_header headers[] = {{"ten.h", "#define TEN 10\n"}, {"never.h", "long text\n"}};
    const char *code = "constant char text[] = u8R\"x(\n#include \"never.h\"\n)\" /*\n)x\";\n"
                       "#include \"ten.h\"\n" STORE("TEN * sizeof text");
    ws_kernel_source source =
        SOURCE(.code = code, .headers = headers, .header_count = COUNT_OF(headers));
    assert_int_equal(value_of(must_load(source)), 10 * sizeof "\n#include \"never.h\"\n)\" /*\n");
}

TEST(a_quote_after_a_letter_or_in_a_number_hides_no_comment)
{
    const ws_header headers[] = {{"ten.h", "#define TEN 10 /* Ends a comment. */\n"}};
    const char *code = "constant int quote = sizeof'\"', many = 1'000; /*\n#include \"ten.h\"\n*/\n"
                       "#ifndef TEN\n" STORE("quote + many") "\n#endif\n";
    ws_kernel_source source =
        SOURCE(.code = code, .headers = headers, .header_count = COUNT_OF(headers));
    assert_int_equal(value_of(must_load(source)), 1 + 1000);
}

TEST(headers_that_all_include_each_other_are_read_once)
{
    enum { COUNT = 40 };
    static char names[COUNT][16], texts[COUNT][96];
    ws_header headers[COUNT];
    for (int index = 0; index < COUNT; index++) {
        snprintf(names[index], sizeof names[index], "%d.h", index);
        snprintf(texts[index], sizeof texts[index],
                 "#pragma once\n#include \"%d.h\"\n#include \"%d.h\"\nconstant int v%d = 5;\n",
                 (index + 1) % COUNT, (index + 2) % COUNT, index);
        headers[index] = (ws_header){names[index], texts[index]};
    }
    ws_kernel_source source = SOURCE(.code = "#include \"0.h\"\n" STORE("v0 + v39"),
                                     .headers = headers, .header_count = COUNT);
    assert_int_equal(value_of(must_load(source)), 10);

    /* Without guards the text would double forty times. */
    for (int index = 0; index < COUNT; index++)
        memset(texts[index], ' ', strlen("#pragma once"));
    assert_refused(source, WS_COMPILE_ERROR, "over 64 MiB");
}

TEST(an_error_names_its_own_file_and_line)
{
    const ws_header headers[] = {{"long.h", "\n\n\n\n\n"}, {"bad.h", "\n\nwrong;\n"}};
    const char *cases[][2] = {
        {"#include \"long.h\"\n\nwrong;\n", "a \"b\".metal:3:"},
        {"#if 0\n#include \"long.h\"\n#else\nwrong;\n#endif\n", "a \"b\".metal:4:"},
        {"\n#include \"bad.h\"\n", "bad.h:3:"},
        {"\n#include \"missing.h\"\n", "a \"b\".metal:2:"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_refused(SOURCE(.code = cases[index][0], .name = "a \"b\".metal", .headers = headers,
                              .header_count = COUNT_OF(headers)),
                       WS_COMPILE_ERROR, cases[index][1]);
}

TEST(an_edited_header_is_compiled_again)
{
    ws_kernel_cache *cache = new_disk_cache("edited");
    ws_kernel_source source = SOURCE(.entry = "k");
    for (int value = 1; value <= 2; value++) {
        write_text("edit/value.h", value == 1 ? "#define VALUE 1\n" : "#define VALUE 2\n");
        source.path = write_text("edit/k.metal", "#include \"value.h\"\n" STORE("VALUE"));
        ws_kernel *kernel;
        assert_ok(ws_kernel_cache_load(cache, &source, NULL, &kernel));
        assert_int_equal(value_of(own_kernel(kernel)), value);
    }
}

TEST(a_warning_goes_to_the_log)
{
    take_warning();
    assert_int_equal(value_of(must_load(SOURCE(.code = "#warning take care\n" STORE("1")))), 1);
    const char *warning = take_warning();
    assert_has(warning, "take care");
}

TEST(a_missing_entry_lists_the_others)
{
    const char *code = STORE("1") "vertex void corner()\n{\n}\n";
    assert_refused(SOURCE(.code = code, .entry = "q"), WS_NOT_FOUND,
                   "no kernel `q`; its functions are: k, corner");
    assert_refused(SOURCE(.code = code, .entry = "corner"), WS_NOT_FOUND, "but not a kernel");
}

TEST(what_is_not_text_is_refused)
{
    const char *path = write_text("text/a.h", "// caf\xe9\n");
    char code[2 * TEST_PATH_BYTES];
    snprintf(code, sizeof code, "#include \"%s\"\n" STORE("1"), path);
    assert_refused(SOURCE(.code = code), WS_BAD_INPUT, "one of its headers is not UTF-8");
    test_write_file(path, "ab\0cd", 5);
    assert_refused(SOURCE(.code = code), WS_BAD_INPUT, "a.h has a NUL at byte 2");

    assert_refused(SOURCE(.code = STORE("1"), .entry = "\xff"), WS_BAD_INPUT, "is not UTF-8");
    assert_refused(SOURCE(.code = STORE("1"), .defines = WORDS("A=1\\")), WS_INVALID, "one line");
    assert_refused(SOURCE(.code = STORE("1"), .defines = WORDS("A=1\\ ")), WS_INVALID, "one line");
    assert_refused(SOURCE(.code = STORE("1"), .defines = WORDS("A=/*", "B=*/")), WS_INVALID,
                   "one line");
    must_load(SOURCE(.code = STORE("B"), .defines = WORDS("A=\"/*\" // and", "B=1 /* one */")));
}

TEST(math_is_exact_unless_an_option_says_otherwise)
{
    must_load(SOURCE(.code = STORE("1")));
    assert_false(double_count().fast_math);
    must_load(SOURCE(.code = STORE("1"), .options = WORDS("-ffast-math", "-std=metal3.1")));
    assert_true(double_count().fast_math);
    assert_int_equal(double_count().language_version, 3 << 16 | 1);

    assert_refused(SOURCE(.code = STORE("1"), .options = WORDS("-O3")), WS_INVALID,
                   "no option \"-O3\"; it takes -ffast-math");
    assert_refused(SOURCE(.code = STORE("1"), .options = WORDS("-std=metal4.0")), WS_UNSUPPORTED,
                   "needs macOS 26");
}

TEST(a_metallib_is_loaded_as_it_is)
{
    const char *path = write_text("library/k.metallib", "MTLB" STORE("9"));
    ws_kernel *kernel;
    assert_ok(ws_kernel_load(suite.device, &SOURCE(.path = path, .entry = "k"), NULL, &kernel));
    assert_int_equal(value_of(own_kernel(kernel)), 9);

    assert_refused(SOURCE(WS_LANGUAGE_METALLIB, "junk", 4), WS_BAD_INPUT, "is not a library");
    assert_refused(SOURCE(WS_LANGUAGE_METALLIB, .path = path, .options = WORDS("-ffast-math")),
                   WS_INVALID, "compiled already");
}

int run_source_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(headers_are_found_in_memory_then_beside_their_includer_then_in_folders),
        CASE(guards_conditions_and_comments_mean_what_they_do_in_c),
        CASE(a_raw_string_holds_no_comment_and_no_directive),
        CASE(a_quote_after_a_letter_or_in_a_number_hides_no_comment),
        CASE(headers_that_all_include_each_other_are_read_once),
        CASE(an_error_names_its_own_file_and_line),
        CASE(an_edited_header_is_compiled_again),
        CASE(a_warning_goes_to_the_log),
        CASE(a_missing_entry_lists_the_others),
        CASE(what_is_not_text_is_refused),
        CASE(math_is_exact_unless_an_option_says_otherwise),
        CASE(a_metallib_is_loaded_as_it_is),
    };
    return cmocka_run_group_tests_name("sources", tests, NULL, NULL);
}
