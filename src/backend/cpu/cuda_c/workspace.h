/* The private folder in which the host's C++ compiler works. */
#ifndef WS_CUDA_C_WORKSPACE_H
#define WS_CUDA_C_WORKSPACE_H

#include "base/text.h"

/* Leaves `folder` empty on failure. */
ws_status ws_workspace_create(ws_text *folder);

/* Writes a file in the folder, making the folders on its way. */
ws_status ws_workspace_write(const char *folder, const char *name, const char *data, size_t size);
ws_status ws_workspace_read(const char *folder, const char *name, ws_text *content);

/* Removes the folder, if there is one, with all that is in it, and frees the text. */
void ws_workspace_remove(ws_text *folder);

#endif
