#include "support/lost_work.h"

#include <pthread.h>
#include <stdlib.h>

#include "support/faults.h"

enum { MAX_FAILED = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const void *failed[MAX_FAILED];
static size_t failed_count;

static size_t find(const void *object)
{
    size_t at = 0;
    while (at < failed_count && failed[at] != object)
        at++;
    return at;
}

static void mark(const void *object, bool has_failed)
{
    pthread_mutex_lock(&lock);
    size_t at = find(object);
    if (at == MAX_FAILED)
        abort();
    if (has_failed && at == failed_count)
        failed[failed_count++] = object;
    else if (!has_failed && at < failed_count)
        failed[at] = failed[--failed_count];
    pthread_mutex_unlock(&lock);
}

bool has_lost_work(const void *object)
{
    pthread_mutex_lock(&lock);
    bool is_listed = find(object) < failed_count;
    pthread_mutex_unlock(&lock);
    return is_listed;
}

void forget_lost_work(const void *object)
{
    mark(object, false);
}

bool lose_work(void *stream, const ws_command *command)
{
    if (command->kind == WS_COMMAND_RECORD) {
        mark(command->event.event, has_lost_work(stream));
        return false;
    }

    bool is_wait = command->kind == WS_COMMAND_WAIT;
    if (is_wait ? has_lost_work(command->event.event) : faults_strike(FAULT_WORK, "queued work"))
        mark(stream, true);
    return !is_wait && has_lost_work(stream);
}
