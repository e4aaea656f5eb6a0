/* Finding the files that a back end loads or runs, which are installed in the library's folder. */
#ifndef WS_BACKEND_COMPANION_H
#define WS_BACKEND_COMPANION_H

#include <limits.h>
#include <stdbool.h>

/* Gives the absolute path of `name`, a file or a folder. It looks beside the file that holds this
 * code; then, for the sake of programs that link the library statically, on the program's library
 * path and in the folder that the build was configured to install in. */
bool ws_find_companion(const char *name, char path[PATH_MAX]);

/* Whether `has` accepts a folder of the program's run path, of LD_LIBRARY_PATH or of the system's,
 * which it is given in the loader's order. Only glibc tells them. */
bool ws_search_library_path(bool (*has)(void *context, const char *folder), void *context);

#endif
