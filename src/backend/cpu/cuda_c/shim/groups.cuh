/* Cooperative groups within a block: the block itself, and tiles of up to a warp. */
#pragma once

namespace cooperative_groups {

struct thread_block {
    static void sync()
    {
        __syncthreads();
    }

#define WS_PROPERTY(Result, name, ...)                                                             \
    static Result name()                                                                           \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

    WS_PROPERTY(unsigned, thread_rank, __warmstart::thread_rank())
    WS_PROPERTY(unsigned, num_threads, blockDim.x *blockDim.y *blockDim.z)
    WS_PROPERTY(unsigned, size, num_threads())
    WS_PROPERTY(dim3, group_index, blockIdx)
    WS_PROPERTY(dim3, thread_index, threadIdx)
    WS_PROPERTY(dim3, dim_threads, blockDim)
    WS_PROPERTY(dim3, group_dim, blockDim)
};

/* Good for a thread's place in the grid. Blocks run a few at a time, so none can wait for all. */
struct grid_group {
    __attribute__((error("the CPU back end does not support grid synchronisation"))) static void
    sync();

    WS_PROPERTY(bool, is_valid, false)
    WS_PROPERTY(unsigned long long, num_blocks, 1ull * gridDim.x * gridDim.y * gridDim.z)
    WS_PROPERTY(unsigned long long, block_rank,
                blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z))
    WS_PROPERTY(unsigned long long, num_threads, num_blocks() * thread_block::size())
    WS_PROPERTY(unsigned long long, size, num_threads())
    WS_PROPERTY(unsigned long long, thread_rank,
                block_rank() * thread_block::size() + thread_block::thread_rank())
    WS_PROPERTY(dim3, block_index, blockIdx)
    WS_PROPERTY(dim3, dim_blocks, gridDim)
    WS_PROPERTY(dim3, group_dim, gridDim)
};

template <unsigned Size, class Parent = void> class thread_block_tile {
    static_assert(Size <= warpSize, "the CPU back end does not support tiles larger than a warp");
    static_assert(Size && !(Size & (Size - 1)), "a tile's size is a power of two");

    template <unsigned, class> friend class thread_block_tile;
    unsigned parent_rank, parent_size;

    WS_PROPERTY(unsigned, first_lane, __warmstart::lane() & -Size)
    WS_PROPERTY(unsigned, mask, ~0u >> (warpSize - Size) << first_lane())

    /* A value of any size goes a word at a time. */
    template <class T> static T shuffle(__warmstart::shuffle_kind kind, T value, unsigned operand)
    {
        unsigned long long words[(sizeof(T) + 7) / 8] = {};
        __builtin_memcpy(words, &value, sizeof value);
        for (auto &word : words)
            word = __warmstart::shuffle(kind, mask(), word, operand, Size);
        __builtin_memcpy((void *)&value, words, sizeof value);
        return value;
    }

public:
    thread_block_tile(unsigned parent_rank, unsigned parent_size)
        : parent_rank(parent_rank), parent_size(parent_size)
    {
    }
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other> &other)
        : thread_block_tile(other.parent_rank, other.parent_size)
    {
    }

    static constexpr unsigned num_threads()
    {
        return Size;
    }
    static constexpr unsigned size()
    {
        return Size;
    }
    unsigned meta_group_rank() const
    {
        return parent_rank / Size;
    }
    unsigned meta_group_size() const
    {
        return (parent_size + Size - 1) / Size;
    }

    WS_PROPERTY(unsigned, thread_rank, __warmstart::lane() % Size)
    WS_PROPERTY(void, sync, __syncwarp(mask()))

#define WS_TILE_SHUFFLE(name, kind)                                                                \
    template <class T> static T name(T value, unsigned operand)                                    \
    {                                                                                              \
        return shuffle(__warmstart::shuffle_kind::kind, value, operand);                           \
    }

    WS_TILE_SHUFFLE(shfl, index)
    WS_TILE_SHUFFLE(shfl_up, up)
    WS_TILE_SHUFFLE(shfl_down, down)
    WS_TILE_SHUFFLE(shfl_xor, butterfly)

    static int any(int predicate)
    {
        return __any_sync(mask(), predicate);
    }
    static int all(int predicate)
    {
        return __all_sync(mask(), predicate);
    }
    static unsigned ballot(int predicate)
    {
        return __ballot_sync(mask(), predicate) >> first_lane();
    }
    template <class T> static unsigned match_any(T value)
    {
        return __match_any_sync(mask(), value) >> first_lane();
    }
    template <class T> static unsigned match_all(T value, int &all_same)
    {
        return __match_all_sync(mask(), value, &all_same) >> first_lane();
    }
};

WS_DEFINE(thread_block, this_thread_block, (), {})
WS_DEFINE(grid_group, this_grid, (), {})

template <unsigned Size, class Parent>
inline thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    return {parent.thread_rank(), parent.size()};
}

template <class Group>
__attribute__((error("the CPU back end does not support tiles whose size is not a template "
                     "argument"))) thread_block
tiled_partition(const Group &, unsigned);

WS_DEFINE(thread_block_tile<1>, this_thread, (), tiled_partition<1>(thread_block()))

template <class Group> inline void sync(const Group &group)
{
    group.sync();
}

#define WS_OPERATION(name, ...)                                                                    \
    template <class T> struct name {                                                               \
        T operator()(T a, T b) const                                                               \
        {                                                                                          \
            return __VA_ARGS__;                                                                    \
        }                                                                                          \
    };

WS_OPERATION(plus, a + b)
WS_OPERATION(less, b < a ? b : a)
WS_OPERATION(greater, a < b ? b : a)
WS_OPERATION(bit_and, a bitand b)
WS_OPERATION(bit_or, a bitor b)
WS_OPERATION(bit_xor, a xor b)

/* These two combine values in the order that CUDA does, so floats round alike. */

template <unsigned Size, class Parent, class T, class Operation>
inline auto reduce(const thread_block_tile<Size, Parent> &tile, T value, Operation operation)
{
    decltype(operation(value, value)) result = value;
    for (unsigned distance = Size / 2; distance; distance /= 2)
        result = operation(result, tile.shfl_xor(result, distance));
    return result;
}

template <unsigned Size, class Parent, class T, class Operation = plus<T>>
inline T inclusive_scan(const thread_block_tile<Size, Parent> &tile, T value,
                        Operation operation = {})
{
    for (unsigned distance = 1; distance < Size; distance *= 2) {
        T earlier = tile.shfl_up(value, distance);
        if (tile.thread_rank() >= distance)
            value = operation(value, earlier);
    }
    return value;
}

template <unsigned Size, class Parent, class T, class Operation = plus<T>>
inline T exclusive_scan(const thread_block_tile<Size, Parent> &tile, T value,
                        Operation operation = {})
{
    T earlier = tile.shfl_up(inclusive_scan(tile, value, operation), 1);
    return tile.thread_rank() ? earlier : T();
}

} // namespace cooperative_groups
