#include "backend/companion.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <link.h>
#endif

#include "base/memory.h"

#ifndef WS_INSTALL_LIBDIR
#define WS_INSTALL_LIBDIR "/usr/local/lib"
#endif

static char own_folder[PATH_MAX];

/* NULL if it is not known. For a program, the loader tells only the name that it was run by. */
static const char *own_file(void)
{
    Dl_info own;
#ifdef __GLIBC__
    struct link_map *map;
    if (dladdr1(own_folder, &own, (void **)&map, RTLD_DL_LINKMAP) && !*map->l_name)
        return "/proc/self/exe";
#endif
    return dladdr(own_folder, &own) && strchr(own.dli_fname, '/') ? own.dli_fname : NULL;
}

/* At load, because the name may be relative, and the program may change its folder. */
__attribute__((constructor)) static void find_own_folder(void)
{
    const char *file = own_file();
    if (file && realpath(file, own_folder))
        *strrchr(own_folder, '/') = '\0';
    else
        *own_folder = '\0';
}

typedef struct search {
    const char *name;
    char *found; /* PATH_MAX bytes. */
} search;

static bool is_in(void *context, const char *folder)
{
    const search *hunt = context;
    char path[PATH_MAX];
    return *folder && snprintf(path, sizeof path, "%s/%s", folder, hunt->name) < (int)sizeof path &&
           realpath(path, hunt->found);
}

bool ws_search_library_path(bool (*has)(void *context, const char *folder), void *context)
{
    bool is_found = false;
#ifdef __GLIBC__
    Dl_serinfo size;
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo *folders = program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0
                              ? ws_allocate(1, WS_MAX(size.dls_size, sizeof size))
                              : NULL;
    if (folders) {
        *folders = size;
        const Dl_serpath *list = folders->dls_serpath;
        size_t count = dlinfo(program, RTLD_DI_SERINFO, folders) == 0 ? size.dls_cnt : 0;
        for (size_t index = 0; index < count && !is_found; index++)
            is_found = has(context, list[index].dls_name);
    }
    ws_free(folders);
    if (program)
        dlclose(program);
#else
    (void)has, (void)context;
#endif
    return is_found;
}

bool ws_find_companion(const char *name, char path[PATH_MAX])
{
    search hunt = {name, path};
    return is_in(&hunt, own_folder) || ws_search_library_path(is_in, &hunt) ||
           is_in(&hunt, WS_INSTALL_LIBDIR);
}
