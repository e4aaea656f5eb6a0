/* Running a kernel: one threadgroup at a time, and with a thread for each lane only if it has a
 * barrier. */
#include "metal/double/inside.h"

typedef struct worker {
    pthread_t thread;
    const msl_function *code;
    msl_lane lane;
} worker;

static void wait_at_barrier(void *group)
{
    pthread_barrier_wait(group);
}

static void *run_lane(void *context)
{
    worker *self = context;
    self->code->run(&self->lane);
    return NULL;
}

static size_t volume(mtl_size size)
{
    return size.width * size.height * size.depth;
}

static void place(uint32_t position[3], size_t index, mtl_size size)
{
    position[0] = (uint32_t)(index % size.width);
    position[1] = (uint32_t)(index / size.width % size.height);
    position[2] = (uint32_t)(index / size.width / size.height);
}

static void run_together(const step *self, msl_lane lane)
{
    size_t count = volume(self->block);
    worker *workers = calloc(count, sizeof *workers);
    require(workers, "out of memory");
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    lane.barrier = wait_at_barrier;
    lane.group = &barrier;

    for (size_t index = 0; index < count; index++) {
        place(lane.position, index, self->block);
        workers[index] = (worker){.code = self->pipeline->code, .lane = lane};
        require(pthread_create(&workers[index].thread, NULL, run_lane, &workers[index]) == 0,
                "out of threads");
    }
    for (size_t index = 0; index < count; index++)
        pthread_join(workers[index].thread, NULL);
    pthread_barrier_destroy(&barrier);
    free(workers);
}

static void run_group(const step *self, msl_lane lane)
{
    /* A kernel's own threadgroup variables are static ones. */
    static pthread_mutex_t statics = PTHREAD_MUTEX_INITIALIZER;
    const msl_function *code = self->pipeline->code;
    if (code->static_shared_bytes)
        pthread_mutex_lock(&statics);

    if (code->has_barrier)
        run_together(self, lane);
    for (size_t index = 0; !code->has_barrier && index < volume(self->block); index++) {
        place(lane.position, index, self->block);
        code->run(&lane);
    }

    if (code->static_shared_bytes)
        pthread_mutex_unlock(&statics);
}

void run_dispatch(const step *self)
{
    void *buffers[MSL_SLOTS];
    for (size_t index = 0; index < MSL_SLOTS; index++)
        buffers[index] = self->slots[index].address;

    msl_lane lane = {
        .buffers = buffers,
        .shared = self->shared_bytes ? malloc(self->shared_bytes) : NULL,
        .constants = &self->pipeline->constants,
        .grid = {(uint32_t)self->grid.width, (uint32_t)self->grid.height,
                 (uint32_t)self->grid.depth},
        .size = {(uint32_t)self->block.width, (uint32_t)self->block.height,
                 (uint32_t)self->block.depth},
    };
    for (size_t index = 0; index < volume(self->grid); index++) {
        place(lane.block, index, self->grid);
        run_group(self, lane);
    }
    free(lane.shared);
}
