/* Which devices run which queries. */
#ifndef WS_CIRCUIT_SUPPORT_H
#define WS_CIRCUIT_SUPPORT_H

#include <warmstart/device.h>

/* The others run values and gradients at most, as SPIR-V. */
static inline bool ws_runs_every_query(const ws_device_info *device)
{
    return (device->features & WS_FEATURE_C_FUNCTIONS) ||
           (device->languages & WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA));
}

/* These give WS_UNSUPPORTED, and say which devices would do. `queries` is a plural. */
ws_status ws_require_every_query(const ws_device_info *device, const char *queries);
ws_status ws_require_evaluation(const ws_device_info *device);

#endif
