/* What tests ask of the double. */
#include <time.h>

#include "metal/double/inside.h"

enum { PATIENCE_SECONDS = 5, INTERNAL_ERROR = 1 };

pthread_mutex_t double_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t double_changed = PTHREAD_COND_INITIALIZER;
double_counts counts;
bool is_held;

static struct {
    bool is_armed;
    const char *selector;
    size_t skipped;
    long code;
    const char *failed;
} fault;

void add_one(size_t *count)
{
    pthread_mutex_lock(&double_lock);
    ++*count;
    pthread_mutex_unlock(&double_lock);
}

long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

void double_fail_with(const char *selector, size_t skipped, long code)
{
    pthread_mutex_lock(&double_lock);
    fault.is_armed = true;
    fault.selector = selector;
    fault.skipped = skipped;
    fault.code = code;
    fault.failed = NULL;
    pthread_mutex_unlock(&double_lock);
}

void double_fail(const char *selector, size_t skipped)
{
    double_fail_with(selector, skipped, INTERNAL_ERROR);
}

const char *double_stop_failing(void)
{
    pthread_mutex_lock(&double_lock);
    fault.is_armed = false;
    const char *failed = fault.failed;
    pthread_mutex_unlock(&double_lock);
    return failed;
}

bool fails(SEL selector, object **error)
{
    const char *name = sel_getName(selector);
    pthread_mutex_lock(&double_lock);
    bool is_due = fault.is_armed && (!fault.selector || strcmp(fault.selector, name) == 0) &&
                  fault.skipped-- == 0;
    long code = fault.code;
    if (is_due) {
        fault.is_armed = false;
        fault.failed = name;
    }
    pthread_mutex_unlock(&double_lock);

    if (is_due && code >= 0)
        set_error(error, code, "the double was told to fail");
    return is_due;
}

void double_hold(bool held)
{
    pthread_mutex_lock(&double_lock);
    is_held = held;
    pthread_cond_broadcast(&double_changed);
    pthread_mutex_unlock(&double_lock);
}

bool double_settles_at(size_t count)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += setting("METAL_DOUBLE_PATIENCE", PATIENCE_SECONDS);

    pthread_mutex_lock(&double_lock);
    while (counts.objects > count &&
           pthread_cond_timedwait(&double_changed, &double_lock, &limit) == 0)
        continue;
    bool is_settled = counts.objects <= count;
    pthread_mutex_unlock(&double_lock);
    return is_settled;
}

double_counts double_count(void)
{
    pthread_mutex_lock(&double_lock);
    double_counts copy = counts;
    pthread_mutex_unlock(&double_lock);
    return copy;
}
