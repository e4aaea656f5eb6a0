/* Failing with a message. */
#ifndef WS_BASE_STATUS_H
#define WS_BASE_STATUS_H

#include <stdarg.h>
#include <warmstart/base.h>

#define WS_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Sets this thread's message. Its arguments may include ws_last_error(), to add context. */
void ws_set_error(const char *format, ...) WS_PRINTF(1, 2) __attribute__((cold));
void ws_set_error_list(const char *format, va_list arguments) WS_PRINTF(1, 0);

/* A macro, so that the compiler and the analyser see which status comes back. */
#define ws_fail(status, ...) (ws_set_error(__VA_ARGS__), (status))

/* Appends the system's text for `number`, an errno, and picks the status that matches it. */
ws_status ws_fail_errno(int number, const char *format, ...) WS_PRINTF(2, 3);

/* Returns from the calling function if `call` fails. */
#define WS_TRY(call)                                                                               \
    do {                                                                                           \
        ws_status tried_ = (call);                                                                 \
        if (tried_ != WS_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* Returns WS_INVALID from a public function if one of its pointer parameters is NULL. */
#define WS_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return ws_fail(WS_INVALID, "%s: `%s` is NULL", __func__, #pointer);                    \
    } while (0)

#endif
