#include "kernel/scripted.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "kernel/cache.h"
#include "support/faults.h"

atomic_int *compiles;
const char *build_id;
void (*during_compile)(void);

ws_kernel_cache *cache;
ws_kernel_source source;
ws_load_report report = {.struct_size = sizeof report};

static ws_status identify(ws_key *identity)
{
    if (!build_id)
        return ws_fail(WS_UNAVAILABLE, "the compiler is not installed");
    *identity = ws_key_of(build_id, strlen(build_id));
    return WS_OK;
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    atomic_fetch_add(compiles, 1);
    WS_TRY(ws_file_read("value.h", &result->image));
    if (during_compile)
        during_compile();
    result->lists_included = true;
    WS_TRY(ws_text_append(&result->included, "value.h", sizeof "value.h"));
    return ws_text_print(&result->symbol, "%s", request->source->entry);
}

void replace_cache(ws_device *device, ws_kernel_cache_options options)
{
    static const ws_compiler compiler = {.identify = identify, .compile = compile};
    static ws_backend_table backend = {.id = WS_BACKEND_CPU, .compiler = &compiler};
    options.struct_size = sizeof options;
    options.backend = WS_BACKEND_CPU;
    ws_kernel_cache_release(cache);
    assert_ok(ws_kernel_cache_create(device, &options, &cache));
    cache->backend = &backend;
}

int scripted_enter(void **state)
{
    if (!compiles)
        compiles =
            mmap(NULL, sizeof *compiles, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(compiles != MAP_FAILED);

    int failed = rig_enter(state);
    rig_write("value.h", "one");
    atomic_store(compiles, 0);
    build_id = "1.0, first build";
    during_compile = NULL;
    source = rig_source("#include \"value.h\"\n");
    replace_cache(NULL, (ws_kernel_cache_options){0});
    return failed;
}

int scripted_leave(void **state)
{
    faults_disarm();
    ws_kernel_cache_release(cache);
    cache = NULL;
    return rig_leave(state);
}

bool builds(int number, const char *code)
{
    char entry[32];
    snprintf(entry, sizeof entry, "kernel%d", number);
    ws_kernel_source numbered = source;
    numbered.entry = entry;

    ws_kernel_binary *binary;
    bool is_right = ws_kernel_cache_build(cache, &numbered, &report, &binary) == WS_OK &&
                    strcmp(binary->code, code) == 0 && strcmp(binary->symbol, entry) == 0;
    ws_kernel_binary_free(binary);
    return is_right;
}

bool survives(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_that(status == 0 || status == SIGKILL, "a child ended with status 0x%x", status);
    return status == 0;
}
