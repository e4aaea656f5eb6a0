/* What the source of every fused kernel starts with. Its stages are the original kernels. */

namespace __ws {

typedef unsigned long long size;

template <class... P> __device__ auto signature(void (*)(P...)) -> void (*)(P...);

template <int index, class Signature> struct parameter;
template <class First, class... Rest> struct parameter<0, void (*)(First, Rest...)> {
    typedef First type;
};
template <int index, class First, class... Rest>
struct parameter<index, void (*)(First, Rest...)> : parameter<index - 1, void (*)(Rest...)> {
};

template <class Pointer> struct element;
template <class T> struct element<T *> {
    typedef T type;
};
template <class T> struct element<const T *> {
    typedef T type;
};

/* Such elements may be given the address of another, which must then be the real one. */
template <class T> struct is_pointer {
    static constexpr bool value = false;
};
template <class T> struct is_pointer<T *> {
    static constexpr bool value = true;
};

template <size alignment> struct word {
    typedef unsigned type;
};
template <> struct word<2> {
    typedef unsigned short type;
};
template <> struct word<1> {
    typedef unsigned char type;
};

/* A value that is not constructed, and has the bits of another. */
template <class T> union copy {
    T value;

    __device__ __forceinline__ explicit copy(const void *bits)
    {
        memcpy((void *)this, bits, sizeof(T));
    }
    __device__ __forceinline__ ~copy()
    {
    }
};

/* Said in both ways that stages say it. */
template <class Count> __device__ __forceinline__ bool is_below(unsigned index, Count count)
{
    return int(index) < int(count) && index < count;
}

/* This thread's element of a range that some stage writes, held in registers between stages. */
template <class T> struct cell {
    typedef typename word<alignof(T)>::type unit;
    enum : size { units = sizeof(T) / sizeof(unit), most_bytes = 64 };
    struct alignas(T) bits {
        unit words[units];
    };

    bits now;
    bits loaded;
    bits *home;

    /* Whether this thread has an element, and no loop can stride over the grid to give it more. */
    static __device__ __forceinline__ bool suits(size bytes, size threads, unsigned index)
    {
        return sizeof(T) <= most_bytes && !is_pointer<T>::value && bytes <= threads * sizeof(T) &&
               index < unsigned(bytes / sizeof(T));
    }

    __device__ __forceinline__ cell(char *range, unsigned index, bool is_read)
        : now(), home((bits *)range + index)
    {
        if (is_read)
            now = *home;
        loaded = now;
    }

    /* No compiler can tell that this changes nothing, so none can contract arithmetic across it. */
    __device__ __forceinline__ void hide(unsigned zero)
    {
#pragma unroll
        for (size at = 0; at < units; at++)
            now.words[at] += zero;
    }

    /* An element that no stage changed may belong to work on another branch. */
    __device__ __forceinline__ void store(bool was_read)
    {
        bool changed = !was_read;
#pragma unroll
        for (size at = 0; at < units; at++)
            changed |= now.words[at] != loaded.words[at];
        if (changed)
            *home = now;
    }
};

#ifdef __WARMSTART_CPU__
/* The CPU runs a block's threads as a loop, which it vectorises only if the body is simple. So
 * there the first thread runs that loop for each stage in turn, while the block's elements are in
 * cache. */
template <class Stage> __attribute__((noinline)) void for_each_thread(Stage stage)
{
    /* Told that a global index cannot wrap, the compiler can vectorise. */
    constexpr unsigned most_threads = 1024, safe_blocks = 1 << 20;
    const unsigned threads = blockDim.x;
    if (threads <= most_threads && blockIdx.x < safe_blocks) {
        for (unsigned x = 0; x < threads; x++)
            threadIdx.x = x, stage();
    } else {
        for (unsigned x = 0; x < threads; x++)
            threadIdx.x = x, stage();
    }
    threadIdx.x = 0;
}

template <class... Stage> inline void run_stages(Stage... stage)
{
    (for_each_thread(stage), ...);
}
#endif

} // namespace __ws

#define __WS_TYPE(stage, index) __ws::parameter<index, __ws_signature##stage>::type
#define __WS_ELEMENT(stage, index) __ws::element<__WS_TYPE(stage, index)>::type

/* A stage sees a cell as an array of which only its own element exists. NVRTC keeps that in
 * registers, whatever the type of the stage's index, only if it is a plain local like this. */
#define __WS_VIEW(range)                                                                           \
    alignas(16) alignas(__ws_element##range) char __ws_view##range[sizeof(__ws_element##range)];   \
    memcpy(__ws_view##range, &__ws_cell##range.now, sizeof __ws_view##range)
#define __WS_ARRAY(stage, index, range) ((__WS_TYPE(stage, index))__ws_view##range - __ws_index)
#define __WS_SAVE(range) memcpy(&__ws_cell##range.now, __ws_view##range, sizeof __ws_view##range)

/* What a kernel's own text says in place of CUDA's words, so that another kernel can call it. */
#ifdef __WARMSTART_CPU__
#define __WS_STAGE __global__
#else
#define __WS_STAGE __device__ __forceinline__
#endif
#define __WS_IGNORE(...)
#define __WS_NOTHING

/* An earlier stage may have written what __ldg would read through the read-only cache. */
#define __WS_LOAD(...) (*(__VA_ARGS__))
