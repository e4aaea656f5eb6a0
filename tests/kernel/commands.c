/* `warmstart kernel build`, `kernel embed` and `cache`, and the example, each in its own process.
 */
#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/rig.h"

/* Runs a program of the build with these words and gives its output, once its status is right. */
#define run(status, ...)                                                                           \
    run_program(__LINE__, "warmstart", status, (const char *[]){"", __VA_ARGS__, NULL})
#define BUILD "kernel", "build", "kernel.cu", "put", "--json", "--target"

static test_process process;

static const char *run_program(int line, const char *program, int status, const char **words)
{
    char path[TEST_PATH_BYTES];
    test_build_path(path, program);
    words[0] = path;
    test_run(&process, words);
    words[0] = NULL;
    if (process.status != status)
        test_fail(__FILE__, line, "status %d, not %d: %s%s", process.status, status, process.out,
                  process.err);
    return process.out;
}

#define assert_prints(call, part) (call, assert_has(process.out, part))
#define assert_complains(call, part) (call, assert_has(process.err, part))

static void begin_with_nvrtc(void)
{
    rig_need_nvrtc();
    rig_write("kernel.cu", VALUE_KERNEL);
}

TEST(a_second_process_compiles_nothing)
{
    begin_with_nvrtc();
    assert_prints(run(0, BUILD, "sm_90"), "not cached yet");
    assert_prints(run(0, BUILD, "sm_90"), "\"disk\"");
    assert_prints(run(0, BUILD, "sm_90", "-DVALUE=8"), "the defines changed");
    assert_prints(run(0, BUILD, "sm_90", "--option=--use_fast_math"), "the options changed");
}

TEST(what_is_built_is_what_runs)
{
    rig_write("kernel.cu", VALUE_KERNEL);
    bool on_gpu = rig_info.backend == WS_BACKEND_CUDA;
    assert_prints(run(0, BUILD, on_gpu ? rig_info.target : "cpu", "--public"), "\"compiled\"");
    assert_int_equal(rename("cache", "shipped"), 0);

    /* The machine that it was shipped to has no compiler. */
    const char *const settings[] = {"WARMSTART_NVRTC=/absent", "WARMSTART_CXX=/absent",
                                    "WARMSTART_CACHE_READ_ONLY_DIRS=shipped"};
    char path[TEST_PATH_BYTES];
    test_build_path(path, "warmstart");
    for (int edited = 0; edited < 2; edited++) {
        test_run(&process,
                 (const char *[]){"env", settings[0], settings[1], settings[2], path, "kernel",
                                  "run", "kernel.cu", "put", "--grid=1", "--json", "--device",
                                  rig_info.name, "out:out.npy:i32:1", NULL});
        assert_that(process.status == edited, "status %d: %s", process.status, process.err);
        assert_has(edited ? process.err : process.out, edited ? "the source changed" : "\"disk\"");
        rig_write("kernel.cu", VALUE_KERNEL "\n");
    }

    size_t size;
    char *saved = test_file_content("out.npy", &size);
    assert_memory_equal(saved + size - sizeof(int), &(int){7}, sizeof(int));
    free(saved);
}

static int find_nvrtc(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    if (strstr(object->dlpi_name, "/libnvrtc.so"))
        snprintf(path, TEST_PATH_BYTES, "%s", object->dlpi_name);
    return 0;
}

static void link_beside(const char *library, const char *relative, const char *link)
{
    char target[2 * TEST_PATH_BYTES];
    snprintf(target, sizeof target, "%.*s/%s", (int)(strrchr(library, '/') - library), library,
             relative);
    assert_int_equal(symlink(target, link), 0);
}

/* The start of NVRTC's file has its build id but cannot be loaded, so a hit shows that it was not.
 */
TEST(nvrtc_is_known_by_its_build_id_without_loading_it)
{
    begin_with_nvrtc();
    run(0, BUILD, "sm_90");

    char library[TEST_PATH_BYTES] = "", start[4096] = "";
    dl_iterate_phdr(find_nvrtc, library);
    FILE *file = fopen(library, "rb");
    assert_that(file && fread(start, sizeof start, 1, file) == 1, "cannot read %s", library);
    fclose(file);
    char *note = memmem(start, sizeof start, "\3\0\0\0GNU", sizeof "\3\0\0\0GNU");
    if (!note)
        test_skip("this NVRTC has no build id near its start");

    const char *copy = "nvidia/cuda_nvrtc/lib/libnvrtc.so.13";
    rig_write(copy, "");
    link_beside(library, "../include", "nvidia/cuda_nvrtc/include");
    link_beside(library, "../../cuda_runtime", "nvidia/cuda_runtime");
    link_beside(library, "../../cuda_cccl", "nvidia/cuda_cccl");
    ((Elf64_Ehdr *)(void *)start)->e_machine = EM_NONE;

    char setting[64], path[TEST_PATH_BYTES];
    snprintf(setting, sizeof setting, "WARMSTART_NVRTC=%s", copy);
    test_build_path(path, "warmstart");
    for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
        test_write_file(copy, start, sizeof start);
        test_run(&process, (const char *[]){"env", setting, path, BUILD, "sm_90", NULL});
        assert_has(rebuilt ? process.err : process.out, rebuilt ? "cannot load NVRTC" : "\"disk\"");
        note[sizeof "\3\0\0\0GNU"] ^= 1;
    }
}

static ws_language language_of_file(const char *path)
{
    size_t size;
    char *content = test_file_content(path, &size);
    ws_language language = ws_language_of_code(content, size);
    free(content);
    return language;
}

TEST(an_output_holds_what_its_ending_says)
{
    begin_with_nvrtc();
    assert_prints(run(0, BUILD, "sm_90", "-o", "kernel.cubin"), "_Z3putPi");
    run(0, BUILD, "sm_90", "-o", "kernel.ptx");
    assert_int_equal(language_of_file("kernel.cubin"), WS_LANGUAGE_CUBIN);
    assert_int_equal(language_of_file("kernel.ptx"), WS_LANGUAGE_PTX);

    assert_complains(run(2, BUILD, "sm_90", "-o", "kernel.cu"), "cannot be saved as kernel.cu");
    assert_complains(run(2, BUILD, "hopper"), "hopper");
    assert_complains(run(1, BUILD, "sm_90", "-DVALUE=?", "-o", "kernel.ptx"), "kernel.cu(4)");
    assert_complains(run(1, BUILD, "sm_90", "--option=-arch=sm_80", "-o", "kernel.ptx"),
                     "made a cubin");
    assert_int_equal(language_of_file("kernel.ptx"), WS_LANGUAGE_PTX);
}

TEST(an_output_never_replaces_a_source_or_a_header)
{
    rig_write("kernel.cu", "#include \"value.h\"\n" VALUE_KERNEL);
    rig_write("value.h", "");
    const char *refusal = "would replace the kernel's own";
    assert_complains(run(2, BUILD, "cpu", "-o", "./value.h"), refusal);
    assert_complains(run(2, "kernel", "build", "value.h", "put", "-o", "value.h"), refusal);
    assert_complains(run(2, "kernel", "run", "kernel.cu", "put", "--grid=1", "out:kernel.cu:i32:1"),
                     refusal);
    assert_complains(run(2, "kernel", "embed", "kernel.cu", "-o", "value.h"), refusal);
    assert_complains(run(2, "kernel", "embed", "kernel.cu", "-o", "out.c", "--depfile=kernel.cu"),
                     refusal);
}

TEST(a_kernel_that_faults_on_the_cpu_is_an_error)
{
    rig_write("kernel.cu", VALUE_KERNEL);
    assert_complains(
        run(1, "kernel", "run", "kernel.cu", "put", "--grid=1", "--device=cpu", "u64:4"),
        "the kernel used a bad address");
}

TEST(the_cache_commands_see_and_remove_entries)
{
    begin_with_nvrtc();
    assert_prints(run(0, "cache", "stats"), "0 entries");
    const char *targets[] = {"sm_80", "sm_86", "sm_90"};
    for (size_t at = 0; at < COUNT_OF(targets); at++)
        run(0, BUILD, targets[at]);
    rig_write("cache/mine.txt", "");
    assert_prints(run(0, "cache", "list"), "kernel put from kernel.cu for sm_86");
    assert_prints(run(0, "cache", "list", "--json"), "\"label\"");
    assert_prints(run(0, "cache", "verify"), "no entry is damaged");

    char path[TEST_PATH_BYTES], limit[32];
    rig_find_file(path, "cache", ".blob");
    assert_int_equal(truncate(path, 100), 0);
    assert_prints(run(1, "cache", "verify"), "removed 1 damaged entry");
    assert_prints(run(0, "cache", "verify", "--json"), "\"damaged_entries\": 0");

    snprintf(limit, sizeof limit, "%llu", (unsigned long long)rig_folder_stats("cache").bytes - 1);
    setenv("WARMSTART_CACHE_MAX_BYTES", limit, 1);
    assert_prints(run(0, "cache", "prune"), "removed 1 entry");
    assert_prints(run(0, "cache", "stats", "--json"), "\"entries\"");
    assert_prints(run(0, "cache", "clear"), "removed 1 entry");
    assert_int_equal(access("cache/mine.txt", F_OK), 0);
}

TEST(embedding_puts_binaries_first_and_lists_what_it_read)
{
    begin_with_nvrtc();
    rig_write("my headers/value.h", "");
    rig_write("kernel.cu", "#include <value.h>\n" VALUE_KERNEL);
    run(0, BUILD, "sm_80", "-I", "my headers", "-o", "kernel.ptx");
    assert_prints(run(0, "kernel", "embed", "kernel.ptx", "kernel.cu", "--target", "sm_90", "-I",
                      "my headers", "-o", "out.c", "--depfile", "out.d"),
                  "wrote out.c: put\n");

    char *registry = test_file_content("out.c", NULL), *rule = test_file_content("out.d", NULL);
    const char *cubin = strstr(registry, "WS_LANGUAGE_CUBIN"),
               *ptx = strstr(registry, "WS_LANGUAGE_PTX");
    assert_true(cubin && cubin < ptx && ptx < strstr(registry, "WS_LANGUAGE_CUDA"));
    assert_has(rule, "my\\ headers/value.h");
    free(registry);
    free(rule);
}

TEST(embedding_finds_kernels_after_text_that_spans_lines)
{
    static const char *const openings[] = {
        "#define N 4 /* was:\n__global__ void no() {} */\n",
        "#define S R\"(\n__global__ void no() {}\n)\"\n",
        "#define S \"/*\" // \\\r\n__global__ void no() {}\r\n",
        "#define NO \\\r\n\\\r\n__global__ void no() {}\r\n",
        "#error don't\n",
        "namespace n { __device__ void f() { printf(\"x\\\r\n y\"); } }\r\n",
        "namespace n { int thousand = 1'000; char brace = '{'; }\n",
    };
    for (size_t at = 0; at < COUNT_OF(openings); at++) {
        char code[256];
        snprintf(code, sizeof code, "%s__global__ void \\\nyes() {}\n", openings[at]);
        rig_write("kernel.cu", code);
        assert_prints(run(0, "kernel", "embed", "kernel.cu", "-o", "out.c"), "out.c: yes\n");
    }
}

TEST(what_cannot_be_embedded_is_named)
{
    rig_write("a.cu", VALUE_KERNEL);
    rig_write("b.cu", "#include \"x.h\"\n#include \"sub/y.h\"\n__global__ void other() {}\n");
    rig_write("c.cu", VALUE_KERNEL);
    rig_write("d.cu", "template <int N> __global__ void put() {}\n");
    rig_write("x.h", "");
    rig_write("sub/x.h", "");
    rig_write("sub/y.h", "#include \"x.h\"\n");

#define EMBED "kernel", "embed", "-o", "out.c"
    assert_complains(run(2, "kernel", "embed", "a.cu"), "-o is needed");
    assert_complains(run(2, "kernel", "embed", "a.cu", "-o", "-"), "must be a file");
    assert_complains(run(2, EMBED, "a.cu", "--depfile=out.c"), "both name out.c");
    assert_complains(run(2, EMBED, "notes.txt"), "notes.txt");
    assert_complains(run(1, EMBED, "absent.cu"), "absent.cu");
    assert_complains(run(1, EMBED, "b.cu"), "\"x.h\" means both");
    assert_complains(run(1, EMBED, "a.cu", "c.cu"), "both have a kernel named put");
    assert_complains(run(1, EMBED, "d.cu"), "d.cu:ENTRY");
    assert_int_equal(access("out.c", F_OK), -1);
}

TEST(the_example_runs_its_embedded_kernel)
{
    const char *example = "examples/embedded_kernel/embedded_kernel";
    assert_prints(run_program(__LINE__, example, 0, (const char *[]){"", NULL}),
                  "0 100 -40 (compiled)");
    assert_prints(run_program(__LINE__, example, 0, (const char *[]){"", NULL}),
                  "(not compiled again)");
}

static int run_on_device(void)
{
    const struct CMUnitTest tests[] = {rig_test(what_is_built_is_what_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_second_process_compiles_nothing),
        rig_test(nvrtc_is_known_by_its_build_id_without_loading_it),
        rig_test(an_output_holds_what_its_ending_says),
        rig_test(an_output_never_replaces_a_source_or_a_header),
        rig_test(a_kernel_that_faults_on_the_cpu_is_an_error),
        rig_test(the_cache_commands_see_and_remove_entries),
        rig_test(embedding_puts_binaries_first_and_lists_what_it_read),
        rig_test(embedding_finds_kernels_after_text_that_spans_lines),
        rig_test(what_cannot_be_embedded_is_named),
        rig_test(the_example_runs_its_embedded_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + rig_on_each_device(run_on_device);
}
