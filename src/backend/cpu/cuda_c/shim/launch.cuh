/* The loop over a block's threads, and what the library is told about the kernel. */
#pragma once

namespace __warmstart {

/* An argument has no particular alignment, and its type may lack a default constructor. */
template <class T, size_t index> struct argument {
    union {
        T value;
    };

    explicit argument(void *const *args)
    {
        __builtin_memcpy((void *)__builtin_addressof(value), args[index], sizeof(T));
    }
    ~argument()
    {
    }
};

/* Volatile accesses yield behind the optimiser's back, so it must not reason about the loop. */
static inline void publish_position()
{
#ifdef __WARMSTART_VOLATILE
    __asm__ __volatile__(""
                         :
                         : "r"(&threadIdx), "r"(&blockDim), "r"(&has_waited), "r"(&block)
                         : "memory");
#endif
}

template <auto kernel, class... Arguments> struct launcher : Arguments... {
    explicit launcher(void *const *args) : Arguments(args)...
    {
    }

    /* Returns false if a thread waited. */
    __attribute__((always_inline)) bool run_row(unsigned x, unsigned end)
    {
        for (; x < end; x++) {
            threadIdx.x = x;
            publish_position();
            kernel(Arguments::value...);
            publish_position();
            if (has_waited)
                return false;
        }
        return true;
    }

    static void run(const ws_running_block *running, unsigned first)
    {
        launcher self(running->args);
        block = running;
        has_waited = false;
        impatience = 0;
        blockIdx = {running->index[0], running->index[1], running->index[2]};
        gridDim = {running->grid[0], running->grid[1], running->grid[2]};
        blockDim = {running->size[0], running->size[1], running->size[2]};

        const dim3 size = blockDim;

        /* Told that a global index cannot wrap, the compiler can vectorise across threads. A kernel
         * with __activemask is not optimised, and all its threads must come by one call. */
#ifdef __OPTIMIZE__
        constexpr unsigned most_threads = 1024, safe_blocks = 1 << 20;
        if (first == 0 && size.y == 1 && size.z == 1 && size.x <= most_threads &&
            blockIdx.x < safe_blocks) {
            threadIdx.y = threadIdx.z = 0;
            self.run_row(0, size.x);
            return;
        }
#endif

        unsigned x = first % size.x, y = first / size.x % size.y;
        for (unsigned z = first / size.x / size.y; z < size.z; z++, y = 0) {
            for (; y < size.y; y++, x = 0) {
                threadIdx.y = y;
                threadIdx.z = z;
                if (!self.run_row(x, size.x))
                    return;
            }
        }
    }
};

template <class... Parameters> struct parameters {
    static constexpr size_t sizes[] = {sizeof(Parameters)..., 0};

    template <auto kernel, size_t... indices>
    static constexpr ws_compiled_kernel describe(const char *name)
    {
        if constexpr (sizeof...(indices) < sizeof...(Parameters))
            return describe<kernel, indices..., sizeof...(indices)>(name);
        else
            return {name, sizeof...(Parameters), sizes,
                    launcher<kernel, argument<Parameters, indices>...>::run};
    }
};

template <class... Parameters> parameters<Parameters...> parameters_of(void (*)(Parameters...));

template <auto kernel, class Parameters = decltype(parameters_of(kernel))>
constexpr ws_compiled_kernel __describe(const char *name)
{
    return Parameters::template describe<kernel>(name);
}

} // namespace __warmstart
