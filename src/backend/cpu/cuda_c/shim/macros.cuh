/* All that the preprocessor sees of the shim. __global__, __device__, __constant__, __shared__ and
 * __noinline__ pass through it, for the translator. */

#define __WARMSTART_CPU__ 1
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
/* Volta: threads of a warp may wait for each other, and the PTX of later GPUs stays switched off.
 */
#define __CUDA_ARCH__ 700

#define __global__ __global__
#define __device__ __device__
#define __constant__ __constant__
#define __shared__ __shared__
#define __managed__ __device__
#define __host__
#define __forceinline__ inline
#define __inline_hint__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
#define __assume(condition) ((void)0)
#define __cluster_dims__(...) __attribute__((aligned(__cluster_dimensions)))

/* To the host's compiler, these would promise that no other thread writes during a barrier. */
#define __restrict__
#define __restrict

/* The C library declares these names for itself. The accurate functions are within their bounds. */
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf
#define __powf powf

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0 : ::__warmstart::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#endif

#define __WARMSTART_ENTRY(kernel, name)                                                            \
    extern "C" __attribute__((__used__, __visibility__("default")))                                \
    const ws_compiled_kernel warmstart_kernel = ::__warmstart::__describe<&kernel>(name);

#ifdef __clang__
namespace __warmstart_clang {
}
#endif
