#include "base/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 2048 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int threshold;
static ws_log_function listener;
static void *listener_context;

void ws_set_log(ws_log_level level, ws_log_function function, void *context)
{
    pthread_mutex_lock(&lock);
    listener = function;
    listener_context = context;
    atomic_store(&threshold, function ? (int)level : 0);
    pthread_mutex_unlock(&lock);
}

void ws_log(ws_log_level level, const char *format, ...)
{
    if ((int)level > atomic_load_explicit(&threshold, memory_order_relaxed))
        return;

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    if ((int)level <= atomic_load(&threshold))
        listener(listener_context, level, message);
    pthread_mutex_unlock(&lock);
}
