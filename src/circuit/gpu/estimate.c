/* The constants are microseconds, from a least-squares fit to the logs of every choice's time on an
 * H200, for fifteen circuits of 400 to 1.7 million instructions and batches of 1 to 16,384.
 * Fitted without a circuit, they chose for it within 2% of the best on average. */
#include "circuit/gpu/estimate.h"

#include "circuit/gpu/bundles.h"

/* Of one launch, and of the launches around the levels of a pass. */
static const double START = 5;
static const double PASS_START = 9;

/* A block for each tile. It waits for its own instructions, one after another; and it shares the
 * work that a multiprocessor can do with the other blocks there. */
typedef struct tile_costs {
    struct {
        double level;
        double fetch;      /* Per level, divided by the warps that take turns at hiding it. */
        double turn;       /* For each further bundle that a warp has in one level. */
        double arithmetic; /* Per turn, and per term and row of a format with its own exponent. */
        double variables;  /* Per turn through them. */
    } waits;
    struct {
        double bundle;
        double arithmetic; /* Per bundle, and as above. */
        double load;       /* Per term and row. */
        double fetch;      /* Per term. */
        double variable;   /* Per row. */
        double scatter;    /* The same, for each row of the tile: rows are far apart in a table. */
        double warp;
        double barrier; /* Per warp. */
        double miss;    /* Per term and row, where the tiles are far larger than the L2 cache. */
    } work;
} tile_costs;

static const tile_costs SHARED = {
    {0.059, 0.51, 0.15, 0.0064, 0.79},
    {0.0044, 0.0027, 6.4e-5, 4.4e-5, 0.0024, 7.2e-5, 0.047, 0.0018, 0}};
static const tile_costs GLOBAL = {
    {0.11, 0.065, 0.28, 0.021, 2.5},
    {5.4e-4, 0.0053, 1.5e-4, 3.6e-4, 0.0047, 5.4e-5, 0.017, 1.2e-4, 2.9e-4}};

/* The whole device for each level. Work is that of one multiprocessor. */
typedef struct level_costs {
    double launch;
    double level;    /* That needs no launch. */
    double load;     /* Per term, and per 8 bytes of a slot. */
    double fetch;    /* Per term and tile. */
    double variable; /* Per row. */
} level_costs;

static const level_costs STAGES = {1.4, 0.48, 2.3e-4, 0.0011, 0.012};
static const level_costs FLOW = {0, 0.56, 1.6e-4, 0.0019, 0.018};

/* The part of its waits or of its work, whichever is less, that a block alone cannot overlap. */
static const double ALONE = 0.3;
static const double CACHE_BYTES = 25e6;

enum { THREADS_PER_UNIT = 1024, STATIC_SHARED_BYTES = 1024, HIDING_WARPS = 16, SECTOR_ROWS = 4 };

/* How many tiles the workspace holds at once. Each has room for a row in the full format. */
static size_t tiles_held(const ws_plan *plan, const ws_gpu_choice *choice)
{
    bool shared = choice->executor == WS_EXECUTOR_SHARED;
    size_t bytes = WS_MAX(shared ? 0 : ws_values_bytes(&plan->settings, choice),
                          (size_t)WS_FULL_ROW_BYTES(plan->settings));
    return WS_MAX(plan->options.max_workspace_bytes / bytes, 1);
}

static double tiles_time(const ws_plan *plan, const ws_program *program,
                         const ws_gpu_choice *choice)
{
    const ws_device_info *device = &plan->device_info;
    size_t shared_bytes = STATIC_SHARED_BYTES + ws_block_shared_bytes(&plan->settings, choice);
    if (shared_bytes > device->max_shared_bytes)
        return INFINITY;

    uint32_t warps = choice->threads / WS_WARP;
    uint32_t shift = ws_bundle_shift(program, ws_thread_shift(choice));
    double bundles = 0;
    double turns = 0;
    for (uint32_t level = 0; level < program->level_count; level++) {
        uint32_t count = ((ws_level_width(program, level) - 1) >> shift) + 1;
        uint32_t turns_here = (count + warps - 1) / warps;
        bundles += count;
        turns += turns_here;
    }

    size_t tiles = ws_tile_count(plan->options.max_rows, choice->tile_shift);
    size_t held = tiles_held(plan, choice);
    size_t units = WS_MIN(device->units, held);
    size_t per_unit = ws_divide_up(tiles, units);
    size_t together =
        WS_MIN(device->max_shared_bytes / shared_bytes, THREADS_PER_UNIT / choice->threads);
    together = WS_MIN(together, ws_divide_up(held, units));
    double live_bytes =
        (double)WS_MIN(tiles, together * units) * (double)ws_values_bytes(&plan->settings, choice);

    const tile_costs *cost = choice->executor == WS_EXECUTOR_SHARED ? &SHARED : &GLOBAL;
    double rows = 1 << choice->tile_shift;
    double levels = program->level_count;
    double terms = (double)program->term_count;
    double variables = program->variables * rows;
    double arithmetic =
        choice->format == WS_FORMAT_PLAIN
            ? 0
            : terms / WS_MAX(program->instruction_count, 1) * (1 << choice->row_shift);
    double waits = levels * (cost->waits.level + cost->waits.fetch / WS_MIN(warps, HIDING_WARPS)) +
                   (turns - levels) * cost->waits.turn +
                   turns * arithmetic * cost->waits.arithmetic +
                   ceil(variables / choice->threads) * cost->waits.variables;
    double work =
        bundles * (cost->work.bundle + arithmetic * cost->work.arithmetic) +
        terms * (rows * cost->work.load + cost->work.fetch) +
        variables * (cost->work.variable + rows * cost->work.scatter) +
        warps * (cost->work.warp + levels * cost->work.barrier) +
        terms * WS_MAX(rows, SECTOR_ROWS) * fmax(0, 1 - CACHE_BYTES / live_bytes) * cost->work.miss;

    waits *= (double)ws_divide_up(per_unit, together);
    work *= (double)per_unit;
    return START + hypot(waits, work) +
           ALONE * fmin(waits, work) / (double)WS_MIN(per_unit, together);
}

static double levels_time(const ws_plan *plan, const ws_program *program,
                          const ws_gpu_choice *choice)
{
    uint32_t shift = ws_thread_shift(choice);
    uint32_t merged = choice->flows ? program->level_count : 0;
    for (uint32_t level = 1; !choice->flows && level < program->level_count; level++)
        merged += ws_level_is_narrow(program, level, shift) &&
                  ws_level_is_narrow(program, level - 1, shift);

    const level_costs *cost = choice->flows ? &FLOW : &STAGES;
    double tiles = (double)ws_tile_count(plan->options.max_rows, choice->tile_shift);
    double words = (double)ws_slot_bytes(choice) / sizeof(double);
    double threads = 1 << shift;
    double work = (double)program->term_count * ((words + threads / 2) * cost->load + cost->fetch) +
                  (double)program->variables * (1 << choice->tile_shift) * cost->variable;
    double passes = ceil(tiles / (double)WS_MIN(tiles_held(plan, choice), WS_MOST_PASS_TILES));
    double waits = PASS_START + (program->level_count - merged) * cost->launch +
                   merged * cost->level * ceil(tiles / passes / plan->device_info.units);
    return passes * waits + work * tiles / plan->device_info.units;
}

double ws_estimate(const ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice)
{
    return choice->executor == WS_EXECUTOR_LEVELS ? levels_time(plan, program, choice)
                                                  : tiles_time(plan, program, choice);
}
