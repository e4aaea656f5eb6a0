/* The kernel cache's times, beside CuPy's. Another process compiles the kernels, so that this one
 * can show that it never loads the compiler. */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

extern const char bench_scale_cu[];
extern const char bench_cupy_cache_py[];

enum {
    KERNELS = 16,
    ROUNDS = 25,
    LOOKUPS_BY_SOURCE = 1000,
    LOOKUPS_BY_VARIANT = 1000000,
    THREAD_TRIALS = 5,
    MOST_THREADS = 64,
    LINE_BYTES = 256
};

static const cli_option CUPY = {"--cupy", NULL, "also time CuPy, with python3", false};
static const cli_option FILL = {"--fill", "DIR", "only compile the kernels into this folder",
                                false};

typedef struct times {
    double compile, first_disk, disk, memory;
} times;

typedef struct fixture {
    ws_device *device;
    const char *folder;
    ws_kernel_cache *cache;
    ws_kernel *kernels[KERNELS];
} fixture;

static void release_kernels(fixture *work)
{
    for (int shift = 0; shift < KERNELS; shift++) {
        ws_kernel_release(work->kernels[shift]);
        work->kernels[shift] = NULL;
    }
}

static cli_result renew_cache(fixture *work)
{
    release_kernels(work);
    ws_kernel_cache_release(work->cache);
    ws_store_options disk = {.struct_size = sizeof disk, .path = work->folder};
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    return cli_check(ws_kernel_cache_create(work->device, &options, &work->cache));
}

/* The seconds for each of `count` loads, which must all come from `origin`. */
static cli_result time_loads(fixture *work, int shift, int count, ws_origin origin, double *seconds)
{
    char define[32];
    snprintf(define, sizeof define, "SHIFT=%d", shift);
    ws_kernel_source source = {.struct_size = sizeof source,
                               .code = bench_scale_cu,
                               .entry = "scale",
                               .defines = (const char *[]){define},
                               .define_count = 1};
    ws_load_report report = {.struct_size = sizeof report};

    double start = bench_seconds();
    for (int load = 0; load < count; load++) {
        ws_kernel_release(work->kernels[shift]);
        CLI_CHECK(ws_kernel_cache_load(work->cache, &source, &report, &work->kernels[shift]));
        if (report.origin != origin)
            return cli_fail("a load had origin %d, not %d: %s", report.origin, origin,
                            report.reason);
    }
    *seconds = (bench_seconds() - start) / count;
    return CLI_DONE;
}

static cli_result fill(fixture *work)
{
    double samples[KERNELS];
    CLI_TRY(renew_cache(work));
    for (int shift = 0; shift < KERNELS; shift++)
        CLI_TRY(time_loads(work, shift, 1, WS_ORIGIN_COMPILED, &samples[shift]));
    printf("%.9g\n", bench_median(samples, KERNELS));
    return CLI_DONE;
}

static cli_result read_last_line(const char *const *words, char line[LINE_BYTES])
{
    int ends[2];
    if (pipe(ends) != 0)
        return cli_fail("cannot create a pipe: %s", strerror(errno));

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *output = fdopen(ends[0], "r");
    while (output && fgets(line, LINE_BYTES, output))
        continue;
    if (output)
        fclose(output);

    int status = 0;
    if (error || waitpid(child, &status, 0) < 0 || status != 0)
        return cli_fail("%s failed%s%s", words[0], error ? ": " : "", error ? strerror(error) : "");
    return CLI_DONE;
}

static cli_result time_compiles(const fixture *work, times *ours)
{
    ws_device_info info = {.struct_size = sizeof info};
    CLI_CHECK(ws_device_get_info(work->device, &info));

    char line[LINE_BYTES] = "";
    CLI_TRY(
        read_last_line((const char *[]){"/proc/self/exe", BENCH_KERNEL_CACHE.syntax.name, FILL.name,
                                        work->folder, BENCH_DEVICE.name, info.name, NULL},
                       line));
    ours->compile = strtod(line, NULL);
    return CLI_DONE;
}

/* `line` is left holding CuPy's version. */
static cli_result time_cupy(times *cupy, char line[LINE_BYTES])
{
    char kernels[16], rounds[16];
    snprintf(kernels, sizeof kernels, "%d", KERNELS);
    snprintf(rounds, sizeof rounds, "%d", ROUNDS);
    CLI_TRY(read_last_line((const char *[]){"python3", "-c", bench_cupy_cache_py, bench_scale_cu,
                                            kernels, rounds, NULL},
                           line));

    char *version_end = line + strcspn(line, " "), *at = version_end;
    cupy->compile = strtod(at, &at);
    cupy->disk = strtod(at, &at);
    cupy->memory = strtod(at, &at);
    *version_end = '\0';
    return cupy->memory > 0 ? CLI_DONE : cli_fail("CuPy's times cannot be read");
}

static cli_result time_hits(fixture *work, times *ours)
{
    double samples[ROUNDS * KERNELS];
    for (int round = 0; round < ROUNDS; round++) {
        CLI_TRY(renew_cache(work));
        for (int shift = 0; shift < KERNELS; shift++)
            CLI_TRY(time_loads(work, shift, 1, WS_ORIGIN_DISK, &samples[round * KERNELS + shift]));
    }
    ours->first_disk = samples[0];
    ours->disk = bench_median(samples, CLI_COUNT_OF(samples));

    for (int shift = 0; shift < KERNELS; shift++) {
        CLI_TRY(time_loads(work, shift, LOOKUPS_BY_SOURCE, WS_ORIGIN_MEMORY, &samples[shift]));
        ws_variant variant = {.name = "scale", .size_hint = (uint32_t)shift};
        CLI_CHECK(ws_kernel_cache_put_variant(work->cache, &variant, work->kernels[shift]));
    }
    ours->memory = bench_median(samples, KERNELS);
    return CLI_DONE;
}

/* Every thread asks for the same variant, which is the hardest case. Gives NULL after a miss. */
static void *look_up(void *cache)
{
    ws_variant variant = {.name = "scale"};
    for (int lookup = 0; lookup < LOOKUPS_BY_VARIANT; lookup++) {
        ws_kernel *kernel = ws_kernel_cache_get_variant(cache, &variant);
        if (!kernel)
            return NULL;
        ws_kernel_release(kernel);
    }
    return cache;
}

/* The seconds for one lookup and its release, with `count` threads at it. */
static cli_result time_variants(ws_kernel_cache *cache, int count, double *seconds)
{
    double samples[THREAD_TRIALS];
    for (int trial = 0; trial < THREAD_TRIALS; trial++) {
        pthread_t threads[MOST_THREADS];
        int started = 0, succeeded = 0;
        double start = bench_seconds();
        while (started < count && pthread_create(&threads[started], NULL, look_up, cache) == 0)
            started++;
        for (void *result = NULL; started > 0; succeeded += result != NULL)
            pthread_join(threads[--started], &result);
        samples[trial] = (bench_seconds() - start) / LOOKUPS_BY_VARIANT;
        if (succeeded < count)
            return cli_fail("only %d of %d threads found the variant", succeeded, count);
    }
    *seconds = bench_median(samples, THREAD_TRIALS);
    return CLI_DONE;
}

static cli_result report_scaling(ws_kernel_cache *cache, cli_json *json)
{
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    printf("\n%-8s %14s %20s\n", "threads", "by variant", "million lookups/s");
    if (json)
        cli_json_array(json, "threads");

    for (int count = 1; count <= processors && count <= MOST_THREADS; count *= 2) {
        double seconds;
        CLI_TRY(time_variants(cache, count, &seconds));
        printf("%-8d %14s %20.1f\n", count, cli_seconds_text(seconds).text, count / seconds * 1e-6);
        if (json) {
            cli_json_object(json, NULL);
            cli_json_integer(json, "count", count);
            cli_json_number(json, "seconds", seconds);
            cli_json_end(json);
        }
    }
    return CLI_DONE;
}

static void report_row(cli_json *json, const char *key, double ours, double cupy)
{
    printf("%-18s %12s", key, cli_seconds_text(ours).text);
    if (cupy > 0)
        printf(" %12s %8.1fx", cli_seconds_text(cupy).text, cupy / ours);
    putchar('\n');

    if (json) {
        cli_json_object(json, key);
        cli_json_number(json, "seconds", ours);
        if (cupy > 0)
            cli_json_number(json, "cupy_seconds", cupy);
        cli_json_end(json);
    }
}

static int is_nvrtc(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    return strstr(object->dlpi_name, "libnvrtc") != NULL;
}

static cli_result measure(fixture *work, bool with_cupy, cli_json *json)
{
    times ours = {0}, cupy = {0};
    double by_variant;
    char version[LINE_BYTES] = "";
    CLI_TRY(time_compiles(work, &ours));
    CLI_TRY(time_hits(work, &ours));
    CLI_TRY(time_variants(work->cache, 1, &by_variant));
    if (dl_iterate_phdr(is_nvrtc, NULL))
        return cli_fail("the hits loaded NVRTC");
    if (with_cupy)
        CLI_TRY(time_cupy(&cupy, version));

    printf("Medians, from source text to a kernel that can be launched. No hit loaded NVRTC.\n\n");
    printf("%-18s %12s %7s %s\n", "", "warmstart", with_cupy ? "CuPy" : "", version);
    report_row(json, "compile", ours.compile, cupy.compile);
    report_row(json, "first_disk", ours.first_disk, 0);
    report_row(json, "disk", ours.disk, cupy.disk);
    report_row(json, "memory_by_source", ours.memory, cupy.memory);
    report_row(json, "memory_by_variant", by_variant, cupy.memory);
    return report_scaling(work->cache, json);
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    fixture work = {.device = device, .folder = cli_value(arguments, &FILL)};
    char *folder = NULL;
    cli_result result = work.folder ? fill(&work) : bench_make_folder(&folder);
    if (folder) {
        work.folder = folder;
        result = measure(&work, cli_has(arguments, &CUPY), json);
    }
    release_kernels(&work);
    ws_kernel_cache_release(work.cache);
    bench_remove_folder(folder);
    return result;
}

const bench_suite BENCH_KERNEL_CACHE = {
    .syntax = {.name = "kernel-cache",
               .summary = "A compile, a disk hit and a memory hit, beside CuPy's",
               .options = CLI_OPTIONS(&CUPY, &FILL, &BENCH_DEVICE, &BENCH_JSON)},
    .run = run,
};
