/* Finding the files that a back end loads or runs, which are installed in the library's folder. */
#ifndef WS_BACKEND_COMPANION_H
#define WS_BACKEND_COMPANION_H

#include <limits.h>
#include <stdbool.h>

/* Gives the absolute path of `name`, a file or a folder. It looks beside the file that holds this
 * code; then, for the sake of programs that link the library statically, on the program's library
 * path and in the folder that the build was configured to install in. */
bool ws_find_companion(const char *name, char path[PATH_MAX]);

#endif
