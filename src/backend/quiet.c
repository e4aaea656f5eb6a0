#include "backend/quiet.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>

typedef void (*wayland_log)(const char *format, va_list arguments);

static void discard(const char *format, va_list arguments)
{
    (void)format, (void)arguments;
}

/* Mesa asks Wayland which GPU drives the screen, and Wayland's library prints an error wherever no
 * session exists, as on a server. Nothing else in the program can be using Wayland there. */
void ws_quiet_drivers(void)
{
    const char *folder = getenv("XDG_RUNTIME_DIR");
    const char *display = getenv("WAYLAND_DISPLAY");
    if ((folder && *folder == '/') || (display && *display == '/') || getenv("WAYLAND_SOCKET"))
        return;

    /* It stays loaded, or it would forget. */
    void *wayland = dlopen("libwayland-client.so.0", RTLD_LAZY | RTLD_LOCAL);
    void (*set_log)(wayland_log) = wayland ? dlsym(wayland, "wl_log_set_handler_client") : NULL;
    if (set_log)
        set_log(discard);
}
