#include "circuit/support.h"

#include "base/status.h"

ws_status ws_require_every_query(const ws_device_info *device, const char *queries)
{
    if (ws_runs_every_query(device))
        return WS_OK;
    return ws_fail(WS_UNSUPPORTED, "%s need another device than %s: use cpu or cuda", queries,
                   device->name);
}

/* NULL if nothing is. */
static const char *what_is_missing(const ws_device_info *device)
{
    if (!(device->languages & WS_LANGUAGE_BIT(WS_LANGUAGE_SPIRV)))
        return "runs neither CUDA C nor SPIR-V";
    if (!(device->features & WS_FEATURE_F64))
        return "has no f64";
    if (!(device->features & WS_FEATURE_I64))
        return "has no int64";
#ifdef WS_HAVE_SPIRV_CIRCUITS
    return NULL;
#else
    return "needs shaders that this build lacks, for want of glslangValidator";
#endif
}

ws_status ws_require_evaluation(const ws_device_info *device)
{
    const char *missing = ws_runs_every_query(device) ? NULL : what_is_missing(device);
    if (!missing)
        return WS_OK;
    return ws_fail(WS_UNSUPPORTED,
                   "circuits need another device than %s, which %s: use cpu, cuda, or a vulkan "
                   "device with f64 and int64",
                   device->name, missing);
}
