/* What the files of the Lux interface share. */
#ifndef WS_LUX_LUX_H
#define WS_LUX_LUX_H

#include <lux/gpu/kernel_loader.h>
#include <warmstart/registry.h>

/* The bytes of a kernel's code; 0 for any pointer that is not a live kernel, which is not read. */
size_t ws_lux_code_bytes(const LuxKernel *kernel);

/* Lux's structs have no room for headers, defines or a lowered name. If `code` is that of an
 * embedded kernel with this entry, this gives the form that has them; otherwise NULL. */
const ws_kernel_source *ws_lux_embedded_form(const void *code, const char *entry);

#endif
