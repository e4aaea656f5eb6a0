/* Finding NVRTC and the toolkit's headers, and telling one build from another, without loading. */
#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/companion.h"
#include "backend/cuda/nvrtc/toolkit.h"
#include "base/build_id.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/word_list.h"

#define LIBRARY_STEM "libnvrtc.so."

enum { OLDEST_MAJOR = 12, NEWEST_MAJOR = 13, VERSIONS_PER_MAJOR = 1000 };

typedef struct search {
    int newest_major;
    char *found; /* PATH_MAX bytes. */
} search;

static bool try_file(search *hunt, const char *path)
{
    return access(path, R_OK) == 0 && realpath(path, hunt->found);
}

static bool try_folder(search *hunt, const char *folder, int length, const char *below)
{
    for (int major = hunt->newest_major; major >= OLDEST_MAJOR; major--) {
        char path[PATH_MAX];
        int size =
            snprintf(path, sizeof path, "%.*s%s/" LIBRARY_STEM "%d", length, folder, below, major);
        if (size < PATH_MAX && try_file(hunt, path))
            return true;
    }
    return false;
}

static bool try_root(search *hunt, const char *root)
{
    return root && *root &&
           (try_folder(hunt, root, PATH_MAX, "/lib64") || try_folder(hunt, root, PATH_MAX, "/lib"));
}

static bool try_packages(search *hunt, const char *packages, int length)
{
    return try_folder(hunt, packages, length, "/nvidia/cu13/lib") ||
           try_folder(hunt, packages, length, "/nvidia/cuda_nvrtc/lib");
}

static bool try_if_nvrtc(search *hunt, const char *path)
{
    const char *name = strstr(path, "/" LIBRARY_STEM);
    long major = name ? strtol(name + sizeof LIBRARY_STEM, NULL, 10) : 0;
    return major >= OLDEST_MAJOR && major <= hunt->newest_major && try_file(hunt, path);
}

static int try_loaded_copy(struct dl_phdr_info *object, size_t size, void *hunt)
{
    (void)size;
    return try_if_nvrtc(hunt, object->dlpi_name);
}

/* In a Python process, NVIDIA's wheels lie beside the packages that are loaded. */
static int try_beside_loaded_package(struct dl_phdr_info *object, size_t size, void *hunt)
{
    (void)size;
    const char *ending = strstr(object->dlpi_name, "-packages/");
    return ending && try_packages(hunt, object->dlpi_name,
                                  (int)(ending - object->dlpi_name + strlen("-packages")));
}

static bool try_python_environment(search *hunt, const char *root)
{
    char pattern[PATH_MAX];
    if (!root || !*root ||
        snprintf(pattern, sizeof pattern, "%s/lib/python3*/site-packages", root) >= PATH_MAX)
        return false;

    glob_t matches = {0};
    bool found = false;
    if (glob(pattern, 0, NULL, &matches) == 0)
        for (size_t at = 0; at < matches.gl_pathc && !found; at++)
            found = try_packages(hunt, matches.gl_pathv[at], PATH_MAX);
    globfree(&matches);
    return found;
}

static bool try_loader_folder(void *hunt, const char *folder)
{
    return try_folder(hunt, folder, PATH_MAX, "");
}

/* In every version of its format, the loader's cache holds whole paths that end in NUL. */
static bool try_loader_cache(search *hunt)
{
    ws_text cache = {0};
    bool found = false;
    if (ws_file_read("/etc/ld.so.cache", &cache) == WS_OK)
        for (const char *path = NULL; !found && (path = ws_next_word(&cache, path));)
            found = *path == '/' && try_if_nvrtc(hunt, path);

    ws_text_free(&cache);
    return found;
}

static bool try_everywhere(search *hunt)
{
    return dl_iterate_phdr(try_loaded_copy, hunt) || try_root(hunt, secure_getenv("CUDA_HOME")) ||
           try_root(hunt, secure_getenv("CUDA_PATH")) ||
           ws_search_library_path(try_loader_folder, hunt) || try_loader_cache(hunt) ||
           try_root(hunt, "/usr/local/cuda") || try_root(hunt, "/opt/cuda") ||
           try_root(hunt, secure_getenv("CONDA_PREFIX")) ||
           dl_iterate_phdr(try_beside_loaded_package, hunt) ||
           try_python_environment(hunt, secure_getenv("VIRTUAL_ENV")) ||
           try_python_environment(hunt, secure_getenv("CONDA_PREFIX"));
}

/* A driver refuses the code of a later major version, so one that is loaded has a say. */
static int newest_major_for_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return NEWEST_MAJOR;

    int version = 0;
    int (*get_version)(int *) = (int (*)(int *))dlsym(driver, "cuDriverGetVersion");
    bool older =
        get_version && get_version(&version) == 0 && version / VERSIONS_PER_MAJOR == OLDEST_MAJOR;
    dlclose(driver);
    return older ? OLDEST_MAJOR : NEWEST_MAJOR;
}

static ws_status find_library(ws_toolkit *toolkit)
{
    search hunt = {newest_major_for_driver(), toolkit->library};
    const char *chosen = secure_getenv("WARMSTART_NVRTC");
    if (chosen && *chosen) {
        if (try_file(&hunt, chosen))
            return WS_OK;
        return ws_fail(WS_UNAVAILABLE,
                       "NVRTC is missing: WARMSTART_NVRTC names %s, which is not there", chosen);
    }

    if (try_everywhere(&hunt))
        return WS_OK;
    return ws_fail(WS_UNAVAILABLE,
                   "NVRTC is missing: there is no %s in $CUDA_HOME, the loader's path, "
                   "/usr/local/cuda or NVIDIA's wheels. Install the CUDA toolkit, or set "
                   "WARMSTART_NVRTC to the library's path",
                   hunt.newest_major == OLDEST_MAJOR ? LIBRARY_STEM "12, which this driver needs,"
                                                     : LIBRARY_STEM "13 or .12");
}

static bool add_include_dir(ws_toolkit *toolkit, const char *relative, const char *landmark)
{
    int folder_length = (int)(strrchr(toolkit->library, '/') - toolkit->library);
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s/%s", folder_length, toolkit->library, relative, landmark);
    if (access(path, R_OK) != 0)
        return false;

    path[strlen(path) - strlen(landmark)] = '\0';
    if (!realpath(path, toolkit->include_dirs[toolkit->include_dir_count]))
        return false;
    toolkit->include_dir_count++;
    return true;
}

/* The layouts, in turn: a toolkit or a CUDA 13 wheel; CUDA 12 wheels; a Debian package. */
static void find_headers(ws_toolkit *toolkit)
{
    static const struct {
        const char *landmark;
        const char *folders[3];
    } components[WS_TOOLKIT_MAX_INCLUDE_DIRS] = {
        {"cuda_fp16.h", {"../include", "../../cuda_runtime/include", "../../include"}},
        {"cub/version.cuh", {"../include/cccl", "../../cuda_cccl/include"}},
        {"crt/mma.h", {"../../cuda_nvcc/include"}},
        {"curand_kernel.h", {"../../curand/include"}},
    };
    for (size_t at = 0; at < WS_COUNT_OF(components); at++) {
        const char *const *folders = components[at].folders;
        for (size_t choice = 0; choice < WS_COUNT_OF(components->folders); choice++)
            if (!folders[choice] ||
                add_include_dir(toolkit, folders[choice], components[at].landmark))
                break;
    }
}

/* Wheels let the headers' version differ from the library's, so the files that state it count. */
static ws_status identify(ws_toolkit *toolkit)
{
    static const char *const versioned[] = {"cuda_runtime_api.h", "cub/version.cuh"};
    toolkit->identity = ws_key_of(ws_nvrtc_standard_text, strlen(ws_nvrtc_standard_text));
    WS_TRY(ws_key_add_build_id(&toolkit->identity, toolkit->library));

    for (size_t folder = 0; folder < toolkit->include_dir_count; folder++) {
        for (size_t file = 0; file < WS_COUNT_OF(versioned); file++) {
            char path[2 * PATH_MAX];
            snprintf(path, sizeof path, "%s/%s", toolkit->include_dirs[folder], versioned[file]);
            if (access(path, R_OK) == 0)
                WS_TRY(ws_key_add_build_id(&toolkit->identity, path));
        }
    }
    return WS_OK;
}

static ws_status survey(ws_toolkit *toolkit)
{
    WS_TRY(find_library(toolkit));
    find_headers(toolkit);
    return identify(toolkit);
}

/* Racing threads each search and one wins, so a fork never finds a lock held. */
ws_status ws_toolkit_locate(const ws_toolkit **toolkit)
{
    static ws_toolkit *_Atomic located;
    *toolkit = atomic_load(&located);
    if (*toolkit)
        return WS_OK;

    ws_toolkit *ours = ws_allocate(1, sizeof *ours);
    ws_status status = ours ? survey(ours) : WS_NO_MEMORY;
    ws_toolkit *none = NULL;
    if (status != WS_OK || !atomic_compare_exchange_strong(&located, &none, ours))
        ws_free(ours);
    *toolkit = atomic_load(&located);
    return status;
}
