/* One run of a scenario, and the judging of it. */
#include <ftw.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "faults/sweep.h"

enum { OPEN_FOLDERS = 8, PATHS = 8 };

findings found;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Tasks run on other threads. */
static const trouble *current;
static size_t current_call;

void note_problem(const char *format, ...)
{
    char text[sizeof found.first_problem / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    char message[sizeof found.first_problem];
    snprintf(message, sizeof message, "%s at call %zu (%s): %s",
             current ? current->name : "no fault", current_call,
             current && faults_struck() ? faults_struck() : "not reached", text);
    if (found.problems++ == 0)
        memcpy(found.first_problem, message, sizeof message);
    if (getenv("WARMSTART_TEST_VERBOSE"))
        fprintf(stderr, "%s\n", message);
    pthread_mutex_unlock(&lock);
}

void note_read(bool is_hit)
{
    found.hits += is_hit;
    found.misses += !is_hit;
}

bool may_have_failed(void)
{
    return current && current->status != WS_OK && faults_struck();
}

ws_status planned_status(void)
{
    return current && current->status != WS_OK ? current->status : WS_INVALID;
}

ws_status fail_as_planned(void)
{
    return ws_fail(planned_status(), "%s", current ? current->text : "");
}

static bool is_clean(ws_status status)
{
    const char *message = ws_last_error();
    if (current->plan.kind == FAULT_ALLOCATION && strstr(message, "cannot start a thread"))
        return status == current->status;
    return (status == current->status ||
            (current->plan.kind == FAULT_BACKEND && status == WS_DEVICE_ERROR)) &&
           strstr(message, current->text);
}

ws_status checked(ws_status status, const char *call)
{
    if (status == WS_OK)
        return WS_OK;
    if (!may_have_failed() || !is_clean(status))
        note_problem("%s gave %s: %s", call, ws_status_name(status), ws_last_error());

    pthread_mutex_lock(&lock);
    found.errors++;
    pthread_mutex_unlock(&lock);
    return status;
}

bool tries_again(void)
{
    if (!current || current->gives_up)
        return false;
    faults_disarm();
    return true;
}

bool is_near(double got, double wanted)
{
    return fabs(got - wanted) <= 1e-9;
}

const char *path_of(const char *name)
{
    static char paths[PATHS][TEST_PATH_BYTES];
    static size_t turn;
    char relative[128];
    snprintf(relative, sizeof relative, "scenario/%s", name);
    char *path = paths[turn++ % PATHS];
    test_scratch_path(path, relative);
    return path;
}

void write_text(const char *name, const char *text)
{
    test_write_file(path_of(name), text, strlen(text));
}

ws_status open_store(uint64_t max_bytes, ws_store **store)
{
    ws_store_options options = {
        .struct_size = sizeof options, .path = path_of("store"), .max_bytes = max_bytes};
    return ws_store_open(&options, store);
}

void reset_folder(const scenario *self)
{
    if (self->uses_no_files)
        return;

    test_remove_folder(path_of(""));
    assert_int_equal(mkdir(path_of(""), S_IRWXU), 0);
    if (self->prepare)
        self->prepare();
}

static int refuse_temporary(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind;
    if (strstr(path + walk->base, ".part") || strstr(path + walk->base, ".warmstart-"))
        note_problem("%s was left behind", path);
    return 0;
}

bool run_once(const scenario *self, const trouble *what, size_t n)
{
    fault_plan plan = what ? what->plan : (fault_plan){0};
    plan.at = n;
    current = what;
    current_call = n;
    found.runs++;

    /* A stale message must not pass for the next failure's. */
    ws_set_error("no call has failed");
    faults_arm(plan);
    ws_status status = self->run();
    faults_disarm();

    if (status != WS_OK && !(what && what->gives_up))
        note_problem("it did not recover from %s: %s", ws_status_name(status), ws_last_error());
    if (suite.device && ws_device_synchronize(suite.device) != WS_OK && !may_have_failed())
        note_problem("the device failed: %s", ws_last_error());
    if (what && !self->uses_no_files)
        nftw(path_of(""), refuse_temporary, OPEN_FOLDERS, FTW_PHYS);
    if (self->inspect)
        self->inspect();

    current = NULL;
    return faults_struck() != NULL;
}

void begin_scenario(const scenario *self)
{
    if (self->begin) {
        assert_ok(ws_device_open(suite.name, &suite.device));
        self->begin();
    }
    reset_folder(self);
    run_once(self, NULL, 0);
}

void end_scenario(const scenario *self)
{
    if (self->end)
        self->end();
    ws_device_release(suite.device);
    suite.device = NULL;
}
