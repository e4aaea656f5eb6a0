/* The back end's table has the types of the double's methods, and the double's checks can fail.
 * Each mistake is made by a new process of this program, which is given its number. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "metal/metal.h"
#include "support/process.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
/* clang-format off */
#define ENCODING(type)                                                                             \
    _Generic((type *)0, void *: "v", bool *: "B", uint8_t *: "C", long *: "q", size_t *: "Q",      \
             double *: "d", const char **: "r*", void **: "^v", const void **: "r^v",              \
             ws_id *: "@", ws_id **: "^@", ws_mtl_size *: "{?=QQQ}", ws_ns_version *: "{?=qqq}",   \
             ws_ns_range *: "{_NSRange=QQ}")
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static void check_signature(const char *owner, const char *selector, const char *const *parts)
{
    char ours[64] = "";
    for (size_t length = 0; *parts; parts++)
        length += (size_t)snprintf(ours + length, sizeof ours - length, "%s", *parts);
    const char *theirs = double_encoding(owner, selector);
    assert_that(theirs && strcmp(ours, theirs) == 0, "%s's %s is %s in the table, and %s", owner,
                selector, ours, theirs ? theirs : "missing");
}

TEST(every_message_has_the_types_of_its_method)
{
#define ARGUMENT(type, name) ENCODING(type),
#define CHECK(owner, selector, name, ...)                                                          \
    check_signature(#owner, selector,                                                              \
                    (const char *[]){ENCODING(WS_RESULT(__VA_ARGS__, )),                           \
                                     "@:", WS_EACH(ARGUMENT, __VA_ARGS__) NULL});
    WS_METAL_MESSAGES(CHECK)
}

/* Each row is what the double must say, and the mistake. */
#define MISTAKES(M)                                                                                \
    M("MTLBuffer has leaked", ws_mtl_retain(buffer))                                               \
    M("release was sent to a MTLBuffer that is gone", ws_mtl_release(buffer))                      \
    M("MTLCommandBuffer was released too often", ws_mtl_release(commands))                         \
    M("no autorelease pool", ws_metal.close_pool(pool); ws_mtl_device_name(device))                \
    M("MTLBuffer does not know commit", ws_mtl_commit(buffer))                                     \
    M("commit was sent to nil", ws_mtl_commit(NULL))                                               \
    M("without endEncoding", ws_mtl_blit_encoder(commands))                                        \
    M("while an encoder was open", ws_mtl_blit_encoder(commands); ws_mtl_commit(commands))         \
    M("commit came after commit", ws_mtl_commit(commands); ws_mtl_commit(commands))                \
    M("offset 2 is not a multiple",                                                                \
      ws_mtl_copy(ws_mtl_blit_encoder(commands), buffer, 2, buffer, 8, 4))                         \
    M("3 bytes is not a multiple",                                                                 \
      ws_mtl_fill(ws_mtl_blit_encoder(commands), buffer, (ws_ns_range){0, 3}, 0))                  \
    M("a MTLDevice was passed for a MTLBuffer",                                                    \
      ws_mtl_set_buffer(ws_mtl_compute_encoder(commands), device, 0, 0))

int make_mistake(int number)
{
    setenv("METAL_DOUBLE_PATIENCE", "0", 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    assert_ok(ws_metal_load());
    void *pool = ws_metal.open_pool();
    ws_id devices = ws_metal.copy_devices();
    ws_id device = ws_mtl_array_at(devices, 0);
    ws_id buffer = ws_mtl_new_buffer(device, 16, 0);
    ws_id queue = ws_mtl_new_queue(device);
    ws_id commands = ws_mtl_command_buffer(queue);

#define MAKE(text, ...)                                                                            \
    if (number-- == 0) {                                                                           \
        __VA_ARGS__;                                                                               \
    }
    MISTAKES(MAKE)

    ws_mtl_release(queue);
    ws_mtl_release(buffer);
    ws_mtl_release(devices);
    ws_metal.close_pool(pool);
    return EXIT_SUCCESS;
}

TEST(the_double_fails_a_process_for_each_mistake_and_for_no_other)
{
#define TEXT(text, ...) text,
    const char *texts[] = {MISTAKES(TEXT) ""};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        char path[TEST_PATH_BYTES], number[16];
        test_build_path(path, "tests/test_metal");
        snprintf(number, sizeof number, "%zu", index);
        test_process process = {0};
        test_run(&process, (const char *[]){path, number, NULL});
        assert_has(process.err, texts[index]);
        assert_int_equal(process.status != 0, *texts[index] != 0);
    }
}

int run_double_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_message_has_the_types_of_its_method),
        CASE(the_double_fails_a_process_for_each_mistake_and_for_no_other),
    };
    return cmocka_run_group_tests_name("the double", tests, NULL, NULL);
}
