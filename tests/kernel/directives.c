#include <string.h>

#include "base/text.h"
#include "kernel/directives.h"
#include "kernel/rig.h"

/* A name that a macro supplies is written as "*", and a test's is followed by "?". */
static ws_status note(void *found, const ws_directive *directive)
{
    return ws_text_print(found, "%s%s%s%s ", directive->name && !directive->is_quoted ? "<" : "",
                         directive->name ? directive->name : "*", directive->is_test ? "?" : "",
                         directive->is_next ? "+" : "");
}

TEST(every_spelling_is_found)
{
    static const char *const cases[][2] = {
        {"#include \"a.h\"", "a.h "},
        {"\xef\xbb\xbf#include<a b.h>\r\n\t#  include\t\"c.h\"\r#include <d>", "<a b.h c.h <d "},
        {"/* */ # /* \n */ include /* x */ /**/ \"a.h\"", "a.h "},
        {"#inc\\\nlude \\ \r\n\"a\\\n.h\"", "a.h "},
        {"%:include \"a.h\"\n#include_next <b.h>", "a.h <b.h+ "},
        {"#import \"a.h\"\n# import /**/ <b.h>\nimport c; #important", "a.h <b.h "},
        {"#include NAME\n#include QUOTE(a.h)", "* * "},
        {"#if __has_include ( \"a.h\" ) && !__has_include_next(<b.h>)", "a.h? <b.h?+ "},
        {"#if defined(__has_include) && __has_include(NAME)", "*? "},
        {"#define HAS __has_include\n", "*? "},
        {"#ifdef __has_include\n#else\n#define __has_include(x) 0\n#endif // __has_include", ""},
        {"int include, included; // so include \"a.h\", or #include it\n#included \"b\"", ""},
        {"#include \"open\n#include <>\n#include /* open", "* "},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        ws_text found = {0};
        assert_ok(ws_text_append(&found, NULL, 0));
        assert_ok(ws_scan_directives(cases[at][0], strlen(cases[at][0]), note, &found));
        assert_string_equal(found.items, cases[at][1]);
        ws_text_free(&found);
    }
}

TEST(a_directive_is_found_after_any_text)
{
    static const char *const pieces[] = {"#",  "include", "__has_", "_next", "\"", "<",
                                         ">",  "/*",      "*/",     "//",    "\\", "\n",
                                         "\r", " ",       "(",      "a",     "%:"};
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        ws_text text = {0}, found = {0};
        for (uint64_t count = test_random(&seed) % 16; count > 0; count--)
            ws_text_print(&text, "%s", pieces[test_random(&seed) % COUNT_OF(pieces)]);
        assert_ok(ws_text_print(&text, "\n\n#include \"last.h\""));
        assert_ok(ws_scan_directives(text.items, text.count, note, &found));
        assert_that(found.items && strstr(found.items, "last.h"), "missed in: %s", text.items);
        ws_text_free(&text);
        ws_text_free(&found);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_is_found),
        cmocka_unit_test(a_directive_is_found_after_any_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
