/* What every test needs: cmocka, assertions on statuses, devices and files. */
#ifndef WS_TESTS_SUPPORT_H
#define WS_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <warmstart/warmstart.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TEST(name) static void name(void **state __attribute__((unused)))

#define MILLISECONDS(count) ((uint64_t)(count)*1000 * 1000)

#ifdef __APPLE__
extern char **environ;
#endif

enum { TEST_PATH_BYTES = 1024 };

/* Fails the test. Unlike cmocka's own, the analyser knows that this does not return. */
_Noreturn void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Skips the test, and prints why. */
_Noreturn void test_skip(const char *reason);

/* The same for want of something that CI must have, so there it is a failure. */
_Noreturn void test_skip_outside_ci(const char *reason);

#define assert_that(condition, ...)                                                                \
    ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))

#define assert_ok(call) assert_that((call) == WS_OK, "%s failed: %s", #call, ws_last_error())

#define assert_has(text, part)                                                                     \
    assert_that(strstr(text, part), "no \"%s\" in:\n%s", part, (const char *)(text))

/* The call gives this status, and its message holds this text. */
#define assert_fails(call, status, text) test_check_failure(__FILE__, __LINE__, call, status, text)
void test_check_failure(const char *file, int line, ws_status got, ws_status wanted,
                        const char *text);

/* Whether $CI is "true". What is missing then fails a test, and does not skip it. */
bool test_in_ci(void);

/* Calls `run` with the name of each device present that runs one of the languages, or of
 * $WARMSTART_DEVICE alone if that is set. Returns the sum of its results, which count failures. */
int test_each_device_of(uint32_t languages, int (*run)(const char *device_name));

/* The same, for CUDA C. */
int test_each_device(int (*run)(const char *device_name));

/* The conformance suite's kernel of this name, for a back end that binds buffers. */
void test_shader_path(char path[TEST_PATH_BYTES], ws_backend backend, const char *entry);

/* The path of a file in the reference data: ../shared, or $WARMSTART_SHARED_DIR. Without that
 * folder the test is skipped, or fails if $CI is "true". */
void test_shared_path(char path[TEST_PATH_BYTES], const char *relative);

/* A path in a folder of this process's own, which is removed when the process exits. */
void test_scratch_path(char path[TEST_PATH_BYTES], const char *relative);

void test_write_file(const char *path, const void *data, size_t size);
void test_remove_folder(const char *path);

/* The next number of a seeded sequence, and one scaled into [0, 1). */
uint64_t test_random(uint64_t *state);
double test_uniform(uint64_t *state);

#endif
