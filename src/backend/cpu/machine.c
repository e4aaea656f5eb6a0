/* What the operating system tells of the processor. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

#include "backend/cpu/cpu.h"
#include "backend/cpu/cuda_c/cuda_c.h"
#include "base/log.h"
#include "base/thread.h"

enum { LINE_BYTES = 1024 };

/* Gives what follows `start` in the first line that has it, or "". */
static void read_field(const char *path, const char *start, char value[LINE_BYTES])
{
    value[0] = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return;

    char line[LINE_BYTES];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, start, strlen(start)) == 0) {
            const char *rest = line + strlen(start);
            rest += strspn(rest, " \t:");
            snprintf(value, LINE_BYTES, "%.*s", (int)strcspn(rest, "\n"), rest);
            break;
        }
    }
    fclose(file);
}

uint32_t ws_cpu_parse_quota(const char *text)
{
    char *end;
    long long quota = strtoll(text, &end, 10);
    long long period = strtoll(end, NULL, 10);
    if (quota <= 0 || period <= 0)
        return 0;
    return (uint32_t)WS_MIN(ws_divide_up((size_t)quota, (size_t)period), WS_CPU_MAX_THREADS);
}

static uint32_t apply_quota(uint32_t threads, const char *text)
{
    uint32_t quota = ws_cpu_parse_quota(text);
    return quota ? WS_MIN(threads, quota) : threads;
}

/* A limit on any group above this process's own binds it too. */
static uint32_t apply_groups(uint32_t threads)
{
    char group[LINE_BYTES];
    char quota[LINE_BYTES];
    char text[3 * LINE_BYTES];
    read_field("/proc/self/cgroup", "0::", group);
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = 0;
        snprintf(text, sizeof text, "/sys/fs/cgroup%s/cpu.max", group);
        read_field(text, "", quota);
        threads = apply_quota(threads, quota);
    }

    char period[LINE_BYTES];
    read_field("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "", quota);
    read_field("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "", period);
    snprintf(text, sizeof text, "%s %s", quota, period);
    return apply_quota(threads, text);
}

uint32_t ws_cpu_count_threads(void)
{
    const char *chosen = getenv("WARMSTART_CPU_THREADS");
    if (chosen && *chosen) {
        char *end;
        long count = strtol(chosen, &end, 10);
        if (!*end && count >= 1 && count <= WS_CPU_MAX_THREADS)
            return (uint32_t)count;
        ws_log(WS_LOG_WARNING, "ignoring WARMSTART_CPU_THREADS=%s, which is not from 1 to %d",
               chosen, WS_CPU_MAX_THREADS);
    }

    long count = ws_count_processors();
    return apply_groups((uint32_t)WS_MIN(WS_MAX(count, 1), WS_CPU_MAX_THREADS));
}

static uint64_t last_cache_bytes(void)
{
#ifdef _SC_LEVEL3_CACHE_SIZE
    long third = sysconf(_SC_LEVEL3_CACHE_SIZE);
    long bytes = third > 0 ? third : sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (uint64_t)bytes : 0;
#elif defined(__APPLE__)
    uint64_t bytes = 0;
    size_t size = sizeof bytes;
    return sysctlbyname("hw.l2cachesize", &bytes, &size, NULL, 0) == 0 ? bytes : 0;
#else
    return 0;
#endif
}

static void read_model(char model[LINE_BYTES])
{
#ifdef __APPLE__
    size_t size = LINE_BYTES;
    if (sysctlbyname("machdep.cpu.brand_string", model, &size, NULL, 0) != 0)
        model[0] = 0;
#else
    read_field("/proc/cpuinfo", "model name", model);
#endif
}

void ws_cpu_name_target(char *target, size_t size)
{
    struct utsname system = {0};
    uname(&system);
    snprintf(target, size, "%.24s%s", system.machine, ws_cuda_c_uses_avx2() ? "-avx2" : "");
}

void ws_cpu_describe_machine(ws_device_info *info)
{
    struct utsname system = {0};
    uname(&system);
    char model[LINE_BYTES];
    read_model(model);

    snprintf(info->model, sizeof info->model, "%.127s", *model ? model : system.machine);
    ws_cpu_name_target(info->target, sizeof info->target);
    info->cache_bytes = last_cache_bytes();
    info->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
