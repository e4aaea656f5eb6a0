#include "base/status.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A short message needs no allocation, so running out of memory can be reported. A long one, such
 * as a compiler's log, lives on the heap until the thread's next failure or its end. */
enum { SHORT_MESSAGE_BYTES = 512 };

static _Thread_local char short_message[SHORT_MESSAGE_BYTES];
static pthread_key_t long_message;
static pthread_once_t long_message_once = PTHREAD_ONCE_INIT;
static bool long_message_ready;

static void create_long_message(void)
{
    long_message_ready = pthread_key_create(&long_message, free) == 0;
}

static char *get_long_message(void)
{
    pthread_once(&long_message_once, create_long_message);
    return long_message_ready ? pthread_getspecific(long_message) : NULL;
}

void ws_set_error_list(const char *format, va_list arguments)
{
    char *previous = get_long_message();
    char start[SHORT_MESSAGE_BYTES] = "";
    char *whole = NULL;

    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, format, arguments);
    if (length >= SHORT_MESSAGE_BYTES && long_message_ready)
        whole = malloc((size_t)length + 1);
    if (whole)
        vsnprintf(whole, (size_t)length + 1, format, again);
    va_end(again);

    memcpy(short_message, start, sizeof start);
    if (long_message_ready && pthread_setspecific(long_message, whole) != 0)
        free(whole);
    free(previous); /* NOLINT(clang-analyzer-unix.Malloc): the thread's key holds `whole`. */
}

void ws_set_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ws_set_error_list(format, arguments);
    va_end(arguments);
}

ws_status ws_fail_errno(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ws_set_error_list(format, arguments);
    va_end(arguments);

    ws_set_error("%s: %s", ws_last_error(), strerror(number));
    if (number == ENOMEM)
        return WS_NO_MEMORY;
    return number == ENOENT ? WS_NOT_FOUND : WS_IO_ERROR;
}

const char *ws_last_error(void)
{
    const char *whole = get_long_message();
    return whole ? whole : short_message;
}

const char *ws_status_name(ws_status status)
{
#define NAME(enumerator) [enumerator] = #enumerator
    static const char *const names[] = {
        NAME(WS_OK),           NAME(WS_INVALID),     NAME(WS_NO_MEMORY),
        NAME(WS_NOT_FOUND),    NAME(WS_UNSUPPORTED), NAME(WS_UNAVAILABLE),
        NAME(WS_IO_ERROR),     NAME(WS_BAD_INPUT),   NAME(WS_COMPILE_ERROR),
        NAME(WS_DEVICE_ERROR), NAME(WS_NOT_READY),   NAME(WS_TIMED_OUT),
        NAME(WS_CANCELED),     NAME(WS_OVER_LIMIT),  NAME(WS_UNDEFINED),
        NAME(WS_STALE),
    };
#undef NAME
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}
