/* Running scenarios under faults. */
#ifndef WS_TESTS_FAULTS_SWEEP_H
#define WS_TESTS_FAULTS_SWEEP_H

#include "faults/scenario.h"

typedef struct trouble {
    const char *name;
    fault_plan plan;  /* All but `at`. */
    const char *text; /* In the message of a clean error. */
    ws_status status; /* Of that error; WS_OK if the library must ride the fault out. */
    bool gives_up;    /* The run ends at the first error, and releases all while faults go on. */
} trouble;

typedef struct findings {
    size_t runs;
    size_t errors; /* Clean ones. */
    size_t hits;
    size_t misses;
    size_t problems;
    char first_problem[1024];
} findings;

/* What the runs have found since this was last cleared. */
extern findings found;

/* Runs the scenario with its n-th call in trouble, or with none if `what` is NULL. Gives whether
 * that call was reached. */
bool run_once(const scenario *self, const trouble *what, size_t n);

/* Empties the folder, and prepares it. */
void reset_folder(const scenario *self);

/* These two surround all runs of a scenario. The first makes one, to fill what caches there are. */
void begin_scenario(const scenario *self);
void end_scenario(const scenario *self);

/* Runs the scenario for every n, and checks for leaks. */
void sweep(const scenario *self, const trouble *what);

int run_planted_tests(void);
int run_damage_tests(void);

#endif
