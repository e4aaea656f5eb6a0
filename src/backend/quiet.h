/* Keeping drivers from printing on the library's account. */
#ifndef WS_BACKEND_QUIET_H
#define WS_BACKEND_QUIET_H

/* Call it before Vulkan's devices are listed. It changes no variable of the environment. */
void ws_quiet_drivers(void);

#endif
