/* Every n in turn, and the search for leaks.
 *
 * Threads, drivers and the library allocate some things once, at a moment that nothing here
 * decides. So a leak is growth that comes again each time that the sweep is repeated. */
#include "faults/sweep.h"

#include <dirent.h>

#include "support/allocations.h"
#include "support/backend_calls.h"

enum { REPEATS = 4, SETTLE_MILLISECONDS = 100 };

typedef struct holdings {
    long blocks;
    long objects;
    long descriptors;
} holdings;

static holdings take_stock(void)
{
    holdings now = {allocations_live(), backend_objects_live(), 0};
    DIR *folder = opendir("/dev/fd");
    assert_non_null(folder);
    while (readdir(folder))
        now.descriptors++;
    closedir(folder);
    return now;
}

/* A background thread may be the last to let go. */
static bool has_grown(holdings before, holdings *now)
{
    for (int waited = 0; waited < SETTLE_MILLISECONDS; waited++) {
        *now = take_stock();
        if (now->blocks <= before.blocks && now->objects <= before.objects &&
            now->descriptors <= before.descriptors)
            return false;
        sleep_milliseconds(1);
    }
    return true;
}

/* With `traces`, gives the first n after which more was held than before. */
static size_t run_for_every_n(const scenario *self, const trouble *what, bool traces)
{
    size_t suspect = 0;
    begin_scenario(self);
    bool is_reached = true;
    for (size_t n = 1; is_reached; n++) {
        holdings before = traces ? take_stock() : (holdings){0}, after;
        reset_folder(self);
        is_reached = run_once(self, what, n);
        if (traces && !suspect && has_grown(before, &after))
            suspect = n;
    }
    end_scenario(self);
    return suspect;
}

void sweep(const scenario *self, const trouble *what)
{
    holdings before, after;
    size_t suspect = 0;
    for (int repeat = 1; repeat <= REPEATS; repeat++) {
        before = take_stock();
        suspect = run_for_every_n(self, what, repeat == REPEATS);
        if (found.problems || !has_grown(before, &after))
            return;
    }
    note_problem("%s: a leak of %ld blocks, %ld objects of the back end and %ld descriptors, "
                 "perhaps at call %zu",
                 what->name, after.blocks - before.blocks, after.objects - before.objects,
                 after.descriptors - before.descriptors, suspect);
}
