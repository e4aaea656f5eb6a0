/* Kernels that check CUDA's semantics from the inside. They run on every device, so a GPU vouches
 * for what the CPU is held to. */

#include "harness.h"
#include "kernels/report.h"

typedef struct behaviour {
    const char *file;
    char name[64]; /* Of the function in the file. */
    ws_launch shape;
} behaviour;

#define BEHAVIOUR(file, name, ...)                                                                 \
    {                                                                                              \
        KERNELS file ".cu", #name,                                                                 \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define ONE_THREAD .grid = {1, 1, 1}, .block = {1, 1, 1}

static behaviour behaviours[] = {
    BEHAVIOUR("blocks", every_thread_of_a_3d_launch_runs_once, .grid = {3, 2, 4},
              .block = {5, 3, 7}),
    BEHAVIOUR("blocks", barriers_order_shared_memory, .grid = {9, 1, 1}, .block = {1024, 1, 1}),
    BEHAVIOUR("blocks", barriers_order_global_memory, .grid = {2, 1, 1}, .block = {64, 1, 1}),
    BEHAVIOUR("blocks", barriers_count_votes, .grid = {3, 1, 1}, .block = {7, 11, 1}),
    BEHAVIOUR("blocks", barriers_do_not_wait_for_threads_that_ended, .grid = {3, 1, 1},
              .block = {200, 1, 1}),
    BEHAVIOUR("blocks", dynamic_shared_arrays_are_one_memory, .grid = {8, 1, 1},
              .block = {96, 1, 1}, .shared_bytes = 40000),
    BEHAVIOUR("blocks", static_shared_variables_are_apart, .grid = {8, 1, 1}, .block = {32, 1, 1},
              .shared_bytes = 4),
    BEHAVIOUR("blocks", local_arrays_survive_barriers, .grid = {2, 1, 1}, .block = {64, 1, 1}),
    BEHAVIOUR("blocks", atomics_lose_nothing_between_blocks, .grid = {300, 1, 1},
              .block = {100, 1, 1}),
    BEHAVIOUR("blocks", atomics_return_the_old_value, ONE_THREAD),
    BEHAVIOUR("blocks", threads_may_spin_on_atomics, .grid = {2, 1, 1}, .block = {96, 1, 1}),
    BEHAVIOUR("blocks", a_warp_may_spin_on_another, .grid = {2, 1, 1}, .block = {96, 1, 1}),

    BEHAVIOUR("warps", shuffles_keep_to_their_width, .grid = {2, 1, 1}, .block = {8, 4, 2}),
    BEHAVIOUR("warps", shuffles_carry_every_type, .grid = {1, 1, 1}, .block = {64, 1, 1}),
    BEHAVIOUR("warps", halves_of_a_warp_meet_apart, .grid = {2, 1, 1}, .block = {96, 1, 1}),
    BEHAVIOUR("warps", warps_do_not_wait_for_absent_lanes, .grid = {2, 1, 1}, .block = {9, 5, 1}),
    BEHAVIOUR("warps", syncwarp_orders_shared_memory, .grid = {2, 1, 1}, .block = {1024, 1, 1}),
    BEHAVIOUR("warps", warps_vote_match_and_reduce, .grid = {2, 1, 1}, .block = {64, 1, 1}),
    BEHAVIOUR("warps", cooperative_groups_partition_a_block, .grid = {2, 1, 1},
              .block = {16, 4, 1}),

    BEHAVIOUR("lock_step", threads_may_spin_on_volatile_flags, .grid = {2, 1, 1},
              .block = {96, 1, 1}),
    BEHAVIOUR("lock_step", volatile_accesses_run_in_lock_step, .grid = {2, 1, 1},
              .block = {128, 1, 1}),
    BEHAVIOUR("lock_step", active_mask_does_not_wait_for_lanes_that_ended, .grid = {1, 1, 1},
              .block = {96, 1, 1}),
    BEHAVIOUR("lock_step", active_mask_keeps_branches_apart, .grid = {2, 1, 1},
              .block = {128, 1, 1}),
    BEHAVIOUR("lock_step", active_mask_holds_the_converged_lanes, .grid = {2, 1, 1},
              .block = {64, 1, 1}),

    BEHAVIOUR("numbers", vectors_have_the_layout_of_cuda, ONE_THREAD),
    BEHAVIOUR("numbers", integer_intrinsics_are_exact, ONE_THREAD),
    BEHAVIOUR("numbers", overloads_are_those_of_cuda, ONE_THREAD),
    BEHAVIOUR("numbers", conversions_round_and_saturate, ONE_THREAD),
    BEHAVIOUR("numbers", arithmetic_rounds_as_it_is_told, ONE_THREAD),
    BEHAVIOUR("numbers", maths_functions_are_accurate, ONE_THREAD),

    BEHAVIOUR("small_floats", every_half_converts_exactly, .grid = {1, 1, 1}, .block = {256, 1, 1}),
    BEHAVIOUR("small_floats", every_bfloat16_converts_exactly, .grid = {1, 1, 1},
              .block = {256, 1, 1}),
    BEHAVIOUR("small_floats", small_floats_round_once, ONE_THREAD),
    BEHAVIOUR("small_floats", small_floats_come_in_pairs, .grid = {2, 1, 1}, .block = {64, 1, 1}),
};

static void check_behaviour(void **state)
{
    const behaviour *test = *state;
    check_report report = {0};
    ws_arg name = ws_arg_bytes(test->name, sizeof test->name);
    ws_kernel *kernel = load_file(test->file, "checks");
    assert_ok(run_kernel(kernel, test->shape, &report, sizeof report, &name));
    ws_kernel_release(kernel);

    for (unsigned index = 0; index < report.failures && index < REPORTED_FAILURES; index++) {
        const check_failure *failure = &report.first[index];
        print_error("%s:%u: block %u, thread %u: got 0x%llx, wanted 0x%llx\n", test->file,
                    failure->line, failure->block, failure->thread, failure->got, failure->wanted);
    }
    assert_that(report.checks > 0, "%s ran no check", test->name);
    assert_that(report.failures == 0, "checks failed on %u lines", report.failures);
}

/* Kernels without a barrier take other paths: one for a single row of threads, one for the rest. */
TEST(plain_loops_reach_every_element_once)
{
    enum { COUNT = 2999, ROOM = 3200 };
    const ws_launch shapes[] = {{.grid = {3, 1, 1}, .block = {1024, 1, 1}},
                                {.grid = {429, 1, 1}, .block = {7, 1, 1}},
                                {.grid = {3000, 1, 1}, .block = {1, 1, 1}},
                                {.grid = {100, 1, 1}, .block = {2, 3, 5}}};

    ws_kernel *kernel = load_file(KERNELS "plain.cu", "add_index");
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        int values[ROOM] = {0};
        ws_arg count = ws_arg_i32(COUNT);
        assert_ok(run_kernel(kernel, shapes[shape], values, sizeof values, &count));
        for (int index = 0; index < ROOM; index++)
            assert_int_equal(values[index], index < COUNT ? index + 1 : 0);
    }
    ws_kernel_release(kernel);
}

static int run(const char *device_name)
{
    struct CMUnitTest tests[COUNT_OF(behaviours) + 1] = {
        cmocka_unit_test(plain_loops_reach_every_element_once)};
    for (size_t index = 0; index < COUNT_OF(behaviours); index++)
        tests[index + 1] = (struct CMUnitTest){.name = behaviours[index].name,
                                               .test_func = check_behaviour,
                                               .initial_state = &behaviours[index]};
    return run_on_device(device_name, tests, COUNT_OF(tests));
}

int main(void)
{
    return test_each_device(run) != 0;
}
