/* A kernel's source, made fit to stand beside others in one translation unit.
 *
 * Its text goes in a namespace, with C++ linkage, and its kernels become functions. Each header of
 * its own becomes a private copy in memory, and the namespace is closed around each header of the
 * compiler's. Setting a macro M also defines __ws_set_M, so that M can be undefined afterwards. */
#ifndef WS_GRAPH_PASSES_FUSION_UNIT_H
#define WS_GRAPH_PASSES_FUSION_UNIT_H

#include "base/map.h"
#include "kernel/recipe.h"

/* The files that no other includes: the defines, and the source itself. */
enum { WS_UNIT_ROOTS = 2 };

typedef struct ws_unit_file {
    char name[48];  /* What the fused source includes it as. */
    char *location; /* Its path, or its name among the source's headers. */
    bool is_on_disk;
    ws_text original;
    ws_text text;
} ws_unit_file;

typedef struct ws_unit {
    const ws_recipe *recipe;
    size_t number;                  /* Its namespace is __ws_unit and then this. */
    WS_ARRAY(ws_unit_file *) files; /* The roots, and then the headers. */
    ws_text macros;                 /* Those that it sets or tests. A NUL follows each name. */
    ws_text builtins;               /* The built-in functions that it names, and so may overload. */
    ws_text loners;                 /* Its kernels that cannot be stages; an empty name for all. */
    ws_map listed;
    ws_key system_headers; /* A digest of the compiler's headers that it includes; zero for none. */
    bool needs_real_addresses; /* It names what rules out the path in registers. */
} ws_unit;

/* WS_UNSUPPORTED if that cannot be done. Free the unit after a failure too. */
ws_status ws_unit_create(const ws_recipe *recipe, size_t number, ws_unit *unit);
void ws_unit_free(ws_unit *unit);

/* WS_UNSUPPORTED if this kernel of the unit may do what works only in a kernel of its own. */
ws_status ws_unit_check_entry(const ws_unit *unit, const char *entry);

/* Whether two recipes differ in no more than their entries. */
bool ws_unit_serves(const ws_unit *unit, const ws_recipe *recipe);

#endif
