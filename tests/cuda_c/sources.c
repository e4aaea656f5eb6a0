/* Entries, parameters, globals, headers and options mean the same on every device. */
#include <string.h>
#include <sys/stat.h>

#include "harness.h"

static const ws_launch one_thread = {.grid = {1, 1, 1}, .block = {1, 1, 1}};

static int result_of(ws_kernel_source source)
{
    int result = 0;
    ws_kernel *kernel = load_source(source);
    assert_ok(run_kernel(kernel, one_thread, &result, sizeof result, NULL));
    ws_kernel_release(kernel);
    return result;
}

static ws_status try_to_load(ws_kernel_source source)
{
    ws_kernel *kernel = NULL;
    source.struct_size = sizeof source;
    ws_status status = ws_kernel_load(device, &source, NULL, &kernel);
    ws_kernel_release(kernel);
    return status;
}

TEST(template_entry_takes_a_struct_by_value)
{
    struct {
        char tag;
        double weight;
        short pair[2];
    } extra = {1, 0.5, {7, 100}};
    ws_kernel *kernel = load_file(KERNELS "entries.cu", "outer::inner::stage<double, (1 + 2)>");

    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(kernel, &info));
    assert_int_equal(info.arg_count, 2);
    assert_int_equal(info.arg_sizes[0], sizeof(double *));
    assert_int_equal(info.arg_sizes[1], sizeof extra);
    assert_in_range(info.static_shared_bytes, 3 * sizeof(double), 4 * sizeof(double));

    double values[] = {2, 4, 6};
    ws_launch shape = {.grid = {1, 1, 1}, .block = {3, 1, 1}};
    ws_arg whole = ws_arg_bytes(&extra, sizeof extra), too_small = ws_arg_i32(1);
    assert_int_equal(run_kernel(kernel, shape, values, sizeof values, &too_small), WS_INVALID);
    assert_ok(run_kernel(kernel, shape, values, sizeof values, &whole));
    assert_true(values[0] == 104 && values[1] == 103 && values[2] == 102);
    ws_kernel_release(kernel);
}

TEST(host_reads_and_writes_globals)
{
    ws_kernel *kernel = load_file(KERNELS "entries.cu", "look_up");
    ws_buffer *table, *calls, *missing;
    assert_ok(ws_kernel_global(kernel, "table", &table));
    assert_ok(ws_kernel_global(kernel, "calls", &calls));
    assert_fails(ws_kernel_global(kernel, "stdout", &missing), WS_NOT_FOUND, "stdout");
    assert_int_equal(ws_buffer_size(table), 3 * sizeof(int));

    int values[3] = {0}, changed = 21;
    uint64_t count;
    assert_ok(ws_buffer_write(table, sizeof(int), &changed, sizeof changed));
    assert_ok(run_kernel(kernel, (ws_launch){.grid = {5, 1, 1}, .block = {3, 1, 1}}, values,
                         sizeof values, NULL));
    assert_ok(ws_buffer_read(calls, 0, &count, sizeof count));
    assert_true(values[0] == 24 && values[1] == 46 && values[2] == 64);
    assert_int_equal(count, 15);

    ws_buffer_release(table);
    ws_buffer_release(calls);
    ws_kernel_release(kernel);
}

TEST(only_a_kernel_is_an_entry)
{
    const char *const entries[] = {"absent", "not_a_kernel", "outer::inner::stage", "table"};
    for (size_t index = 0; index < COUNT_OF(entries); index++) {
        ws_kernel_source source = {.path = KERNELS "entries.cu", .entry = entries[index]};
        assert_fails(try_to_load(source), WS_NOT_FOUND, entries[index]);
    }
}

TEST(errors_name_the_file_and_the_line)
{
    ws_kernel_source source = {.code = "__global__ void k()\n{\n    undeclared = 1;\n}\n",
                               .name = "my kernel.cu",
                               .entry = "absent"};
    assert_fails(try_to_load(source), WS_COMPILE_ERROR, "undeclared");
    assert_true(strstr(ws_last_error(), "my kernel.cu:3:") ||
                strstr(ws_last_error(), "my kernel.cu(3)"));

    source.code = "__global__ void k()\n{\n    if (true) {\n}\n";
    source.entry = "k";
    assert_fails(try_to_load(source), WS_COMPILE_ERROR, "my kernel.cu");
}

TEST(headers_and_defines_reach_the_kernel)
{
    char folder[TEST_PATH_BYTES], path[TEST_PATH_BYTES];
    test_scratch_path(folder, "a folder; $(with) 'signs'");
    mkdir(folder, S_IRWXU);
    test_scratch_path(path, "a folder; $(with) 'signs'/disk.h");
    test_write_file(path, "#define DISK 1\n", strlen("#define DISK 1\n"));
    test_scratch_path(path, "a folder; $(with) 'signs'/both.h");
    test_write_file(path, "#error hidden\n", strlen("#error hidden\n"));

    const ws_header headers[] = {{"both.h", "#include <deep/inner.h>"},
                                 {"deep/inner.h", "constexpr int memory = 20;"}};
    const char *const folders[] = {folder};
    const char *const defines[] = {"FLAG", "TEXT=\"a b;$HOME\"", "SUM(a, b)=((a) + (b))"};
    const char *const options[] = {"-DOPTION=4000", "--use_fast_math", "-std=c++17", "-lineinfo",
                                   "--fmad=false"};
    ws_kernel_source source = {
        .code = "#include \"disk.h\"\n#include \"both.h\"\n"
                "__global__ void k(int *r) { *r = SUM(DISK, memory) + FLAG * 300 + OPTION + "
                "sizeof TEXT * 10000; }",
        .entry = "k",
        .headers = headers,
        .header_count = COUNT_OF(headers),
        .include_dirs = folders,
        .include_dir_count = COUNT_OF(folders),
        .defines = defines,
        .define_count = COUNT_OF(defines),
        .options = options,
        .option_count = COUNT_OF(options)};
    assert_int_equal(result_of(source), 104321);
}

TEST(programs_may_use_ordinary_names)
{
    assert_int_equal(result_of((ws_kernel_source){.path = KERNELS "names.cu", .entry = "names"}),
                     1234567);
}

static int run(const char *device_name)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(template_entry_takes_a_struct_by_value),
        cmocka_unit_test(host_reads_and_writes_globals),
        cmocka_unit_test(only_a_kernel_is_an_entry),
        cmocka_unit_test(errors_name_the_file_and_the_line),
        cmocka_unit_test(headers_and_defines_reach_the_kernel),
        cmocka_unit_test(programs_may_use_ordinary_names),
    };
    return run_on_device(device_name, tests, COUNT_OF(tests));
}

int main(void)
{
    return test_each_device(run) != 0;
}
