#include "support/faults.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool armed;
static fault_plan plan;
static size_t calls;
static _Atomic(const char *) struck;
static _Thread_local int pauses;

void faults_arm(fault_plan wanted)
{
    pthread_mutex_lock(&lock);
    plan = wanted;
    calls = 0;
    atomic_store(&struck, NULL);
    atomic_store(&armed, true);
    pthread_mutex_unlock(&lock);
}

void faults_disarm(void)
{
    pthread_mutex_lock(&lock);
    plan = (fault_plan){0};
    atomic_store(&armed, false);
    pthread_mutex_unlock(&lock);
}

const char *faults_struck(void)
{
    return atomic_load(&struck);
}

void faults_pause(void)
{
    pauses++;
}

void faults_resume(void)
{
    pauses--;
}

fault_plan faults_plan(void)
{
    if (pauses || !atomic_load(&armed))
        return (fault_plan){0};

    pthread_mutex_lock(&lock);
    fault_plan copy = plan;
    pthread_mutex_unlock(&lock);
    return copy;
}

bool faults_strike(fault_kind kind, const char *call)
{
    if (pauses || !atomic_load(&armed))
        return false;

    pthread_mutex_lock(&lock);
    bool strikes = plan.kind == kind && (++calls == plan.at || (plan.lasts && calls > plan.at));
    if (strikes && calls == plan.at)
        atomic_store(&struck, call);
    pthread_mutex_unlock(&lock);
    return strikes;
}
