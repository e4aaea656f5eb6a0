/* The shim declares nothing of these features, so a use cannot compile. Reading the log, and not
 * the source, leaves a program free to use the same words for its own things. */
#include "backend/cpu/cuda_c/refusal.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static const struct feature {
    const char *name;
    const char *signs; /* How words of the log begin, with a space after each. */
} features[] = {
    {"textures", "tex1D tex2D tex3D texCubemap cudaTexture cudaReadMode texture_ "},
    {"surfaces", "surf1D surf2D surf3D surfCubemap cudaSurface surface_ "},
    {"tensor cores (wmma)", "wmma nvcuda "},
    {"clusters", "__cluster __threadfence_cluster __isCluster this_cluster cluster_group "
                 "clusterDim clusterIdx "},
    {"coalesced and partitioned groups",
     "coalesced_ labeled_partition binary_partition thread_group "},
    {"dynamic parallelism",
     "__warmstart_nested_launch cudaLaunchDevice cudaDeviceSynchronize cudaStream "},
    {"asynchronous copies", "memcpy_async __nv_memcpy_async __pipeline_ "
                            "CUtensorMap "},
    {"named barriers", "__barrier_sync "},
    {"atomics with a memory order", "__nv_atomic_ __NV_ATOMIC_ "},
    {"CUB", "cub/ cub' "},
    {"Thrust", "thrust/ thrust' "},
    {"this part of libcu++", "cuda/ "},
    {"cuRAND", "curand "},
    {"8-, 6- and 4-bit floats", "__nv_fp "},
    {"address-space queries", "__cvta_ __isShared __isGlobal __isLocal __isConstant "},
    {"SIMD video intrinsics", "__vabs __vadd __vavg __vcmp __vhadd __vmax __vmin __vneg __vsad "
                              "__vset __vsub __viadd __vibm __vimax __vimin "},
    {"warp functions without a mask", "__shfl' __shfl_up' __shfl_down' __shfl_xor' __ballot' "
                                      "__any' __all' "},
    {"this special function", "erfinv erfcinv erfcx normcdfinv cyl_bessel_i "},
};

/* Only a quoted name, or a path, counts. */
static bool mentions(const char *message, const char *end, const char *signs)
{
    for (const char *at = message; at < end; at++) {
        if (!strchr("': ", at[-1]))
            continue;
        for (const char *sign = signs; *sign; sign += strcspn(sign, " ") + 1)
            if (strncmp(at, sign, strcspn(sign, " ")) == 0)
                return true;
    }
    return false;
}

static void name_feature(const struct feature *feature, const char *log, ws_text *names)
{
    for (const char *line = log; *line; line += *line == '\n') {
        const char *end = line + strcspn(line, "\n");
        const char *error = memmem(line, (size_t)(end - line), "error: ", strlen("error: "));
        if (error) {
            /* A suggestion is not what the program said. */
            const char *hint =
                memmem(error, (size_t)(end - error), "; did you", strlen("; did you"));
            if (mentions(error + strlen("error: "), hint ? hint : end, feature->signs)) {
                ws_text_print(names, "%.*serror: the CPU back end does not support %s\n",
                              (int)(error - line), line, feature->name);
                return;
            }
        }
        line = end;
    }
}

ws_status ws_fail_with_log(const char *log)
{
    ws_text names = {0};
    for (size_t index = 0; index < WS_COUNT_OF(features); index++)
        name_feature(&features[index], log, &names);

    ws_set_error("%s%s", names.count ? names.items : "", log);
    ws_text_free(&names);
    return WS_COMPILE_ERROR;
}
