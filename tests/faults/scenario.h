/* A scenario is a short program that checks its own results, and is run once for each fault.
 *
 *     OWNED(buffer) buffer = NULL;                          // Released on any return.
 *     STEP(ws_buffer_create(device, size, NULL, &buffer));  // Tried again after a clean error.
 *     EXPECT(ws_buffer_size(buffer) == size);
 *
 * A failure that stays with an object, such as a stream or a capture, is passed up by TRY to the
 * STEP that makes that object anew. */
#ifndef WS_TESTS_FAULTS_SCENARIO_H
#define WS_TESTS_FAULTS_SCENARIO_H

#include "base/status.h"
#include "conformance/suite.h"
#include "support/faults.h"

typedef struct scenario {
    const char *name;
    ws_status (*run)(void);
    /* The rest are optional, and meet no faults. */
    void (*begin)(void);   /* Before the first run. suite.device is then open until `end`. */
    void (*end)(void);     /* After the last. */
    void (*prepare)(void); /* Fills the empty folder. A run must also cope with what one left. */
    void (*inspect)(void); /* Checks the folder after any run, even one that was killed. */
    bool needs_no_device;
    bool uses_no_files;
    bool is_slow; /* It runs only when it is asked for by name. */
} scenario;

#define TRY(call) WS_TRY(checked(call, #call))

#define STEP(call)                                                                                 \
    do {                                                                                           \
        ws_status outcome;                                                                         \
        int attempts = 0;                                                                          \
        do                                                                                         \
            outcome = checked(call, #call);                                                        \
        while (outcome != WS_OK && ++attempts < 2 && tries_again());                               \
        if (outcome != WS_OK)                                                                      \
            return outcome;                                                                        \
    } while (0)

#define EXPECT(condition) ((condition) ? (void)0 : note_problem("wrong result: %s", #condition))

/* Notes a problem unless the status is WS_OK, or a clean report of the fault. */
ws_status checked(ws_status status, const char *call);
bool tries_again(void);
void note_problem(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether the run may have met a real failure, which a cache turns into a miss. */
bool may_have_failed(void);

/* For a failure whose status or message is lost, and has been judged. */
ws_status planned_status(void);
ws_status fail_as_planned(void);

/* A run reports each read of a cache that an earlier run may have filled. */
void note_read(bool is_hit);

/* A path in the scenario's folder, which is valid during the next few calls. */
const char *path_of(const char *name);
void write_text(const char *name, const char *text);
ws_status open_store(uint64_t max_bytes, ws_store **store);

bool is_near(double got, double wanted);

#define OWNED(type) __attribute__((cleanup(drop_##type))) ws_##type *
#define DEFINE_DROP(type)                                                                          \
    static inline void drop_##type(ws_##type **handle)                                             \
    {                                                                                              \
        ws_##type##_release(*handle);                                                              \
    }

DEFINE_DROP(buffer)
DEFINE_DROP(builder)
DEFINE_DROP(circuit)
DEFINE_DROP(circuit_cache)
DEFINE_DROP(counts)
DEFINE_DROP(device)
DEFINE_DROP(event)
DEFINE_DROP(executable)
DEFINE_DROP(executable_cache)
DEFINE_DROP(future)
DEFINE_DROP(graph)
DEFINE_DROP(kernel)
DEFINE_DROP(kernel_cache)
DEFINE_DROP(kernel_job)
DEFINE_DROP(lease_request)
DEFINE_DROP(plan)
DEFINE_DROP(store)
DEFINE_DROP(stream)
DEFINE_DROP(stream_group)
DEFINE_DROP(stream_pool)
DEFINE_DROP(task_graph)
DEFINE_DROP(timing)
DEFINE_DROP(weights)

/* x1 or (not x1 and x2), over three variables. */
#define EITHER_CIRCUIT "nnf 5 4 3\nL 1\nL -1\nL 2\nA 2 1 2\nO 1 2 0 3\n"

extern const scenario kernel_cache_scenario, compiler_scenario, lux_scenario, store_scenario;
extern const scenario stream_scenario, task_scenario, graph_scenario, optimiser_scenario;
extern const scenario reader_scenario, query_scenario, saving_scenario;
extern const scenario vector_scenario, shared_scenario, global_scenario, levels_scenario;
extern const scenario flow_scenario, stored_plan_scenario, assignment_scenario;
extern const scenario circuit_cache_scenario, mixed_batch_scenario, directory_scenario;

#endif
