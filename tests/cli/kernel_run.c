/* `warmstart kernel run`. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

#define SCALE "kernel run k.cu scale --grid 2 --block 2 -I headers "

static int write_files(void **state)
{
    (void)state;
    const float x[] = {1, 2, 3, 4};
    write_npy("x.npy", "<f4", "False", "(2, 2)", x, sizeof x);
    mkdir("headers", S_IRWXU);
    write_text("headers/offset.h", "#ifndef OFFSET\n#define OFFSET 0\n#endif\n");
    write_text("k.cu", "#include \"offset.h\"\n"
                       "__global__ void scale(float *y, const float *x, float a) {\n"
                       "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                       "    y[i] += a * x[i] + OFFSET;\n"
                       "}\n");
    write_text("echo.cu", "__global__ void echo(long long *out, int a, unsigned b, long long c,\n"
                          "                     unsigned long long d, double e) {\n"
                          "    extern __shared__ long long staged[];\n"
                          "    if (blockIdx.y != 2 || threadIdx.z != 1) return;\n"
                          "    staged[5] = gridDim.y * 10 + blockDim.z;\n"
                          "    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e * 4;\n"
                          "    out[5] = staged[5];\n"
                          "    printf(\"from the kernel\\n\");\n"
                          "}\n");
    return 0;
}

TEST(second_process_is_served_from_disk)
{
    assert_exits(0, SCALE "-D OFFSET=100 out:y.npy:f32:5 in:x.npy f32:2.5 --json");
    assert_has(last.out, "\"cache\": \"compiled\", \"reason\": \"");
    assert_npy("y.npy", "<f4", "(5,)", (float[]){102.5F, 105, 107.5F, 110, 0}, 5 * sizeof(float));

    assert_exits(0, SCALE "-DOFFSET=100 inout:x.npy:a:b.npy in:x.npy f32:-1 --json");
    assert_has(last.out, "\"cache\": \"disk\"");
    assert_null(strstr(last.out, "reason"));
    assert_npy("a:b.npy", "<f4", "(2, 2)", (float[]){100, 100, 100, 100}, 4 * sizeof(float));
}

TEST(option_reaches_the_compiler)
{
    assert_exits(0, SCALE "--option=-DOFFSET=7 out:y.npy:f32:4 in:x.npy f32:0");
    assert_npy("y.npy", "<f4", "(4,)", (float[]){7, 7, 7, 7}, 4 * sizeof(float));
}

TEST(every_scalar_and_the_shape_reach_the_kernel)
{
    assert_exits(
        0, "kernel run echo.cu echo --grid 1,3 --block 1,1,2 --shared 48 --json "
           "out:e.npy:i64:2x3 i32:-010 u32:0xffffffff i64:-5000000000 u64:6000000000 f64:1.25");
    const int64_t wanted[] = {-10, UINT32_MAX, -5000000000, 6000000000, 5, 32};
    assert_npy("e.npy", "<i8", "(2, 3)", wanted, sizeof wanted);
    assert_has(last.err, "from the kernel");
    assert_int_equal(last.out[0], '{');
}

TEST(output_is_replaced_through_its_link_with_its_permissions)
{
    struct stat facts;
    write_text("real.npy", "old");
    unlink("link.npy");
    assert_int_equal(chmod("real.npy", S_IRUSR | S_IWUSR), 0);
    assert_int_equal(symlink("real.npy", "link.npy"), 0);

    assert_exits(0, SCALE "out:link.npy:f32:4 in:x.npy f32:1");
    assert_has(last.out, "wrote link.npy");
    assert_npy("real.npy", "<f4", "(4,)", (float[]){1, 2, 3, 4}, 4 * sizeof(float));
    assert_int_equal(stat("real.npy", &facts), 0);
    assert_int_equal(facts.st_mode & (S_IRWXG | S_IRWXO), 0);
}

TEST(failure_leaves_every_output_as_it_was)
{
    write_text("kept.npy", "old");
    write_text("bad.cu", "\n__global__ void bad(float *y) { y[0] = undeclared_name; }\n");

    assert_refused(1, "kernel run bad.cu bad --grid 1 out:kept.npy:f32:4", "undeclared_name");
    assert_has(last.err, "bad.cu");
    assert_refused(1, "kernel run absent.cu k --grid 1 out:kept.npy:f32:4", "absent.cu");
    assert_refused(1, SCALE "out:kept.npy:f32:4 in:x.npy", "argument");
    assert_refused(1, SCALE "out:kept.npy:f32:4 in:k.cu f32:1", "k.cu: not a .npy file");
    assert_refused(1, SCALE "out:kept.npy:f32:4 inout:x.npy:absent/x.npy f32:1",
                   "cannot write absent/x.npy");
    assert_refused(1, SCALE "out:kept.npy:f32:4 inout:x.npy:headers f32:1", "cannot write headers");
    last.output = "/dev/full";
    assert_refused(1, SCALE "out:kept.npy:f32:4 in:x.npy f32:1", "standard output");

    char *kept = test_file_content("kept.npy", NULL);
    assert_string_equal(kept, "old");
    free(kept);
    glob_t leftovers;
    assert_int_equal(glob(".warmstart-*", 0, NULL, &leftovers), GLOB_NOMATCH);
}

int test_kernel_run(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(second_process_is_served_from_disk),
        cmocka_unit_test(option_reaches_the_compiler),
        cmocka_unit_test(every_scalar_and_the_shape_reach_the_kernel),
        cmocka_unit_test(output_is_replaced_through_its_link_with_its_permissions),
        cmocka_unit_test(failure_leaves_every_output_as_it_was),
    };
    return cmocka_run_group_tests_name("kernel run", tests, write_files, NULL);
}
