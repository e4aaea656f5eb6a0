#include "circuit/formats/codec.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/memory.h"

/* A header may ask for any amount of history. The tools' highest levels need 128 MiB or less. */
enum { WINDOW_BITS = 28, WINDOW_MIB = 1 << (WINDOW_BITS - 20) };

static void advance(ws_flow *flow, size_t consumed, size_t produced)
{
    flow->in += consumed;
    flow->in_size -= consumed;
    flow->out += produced;
    flow->out_size -= produced;
}

static ws_status fail_memory(const char *name)
{
    return ws_fail(WS_NO_MEMORY, "no memory to decompress %s data", name);
}

static ws_status fail_window(const char *name)
{
    return ws_fail(WS_OVER_LIMIT,
                   "the %s data needs a window over the limit of %d MiB; decompress it first", name,
                   WINDOW_MIB);
}

static ws_status gzip_create(void **state)
{
    enum { GZIP_HEADER = 16 };
    *state = ws_allocate(1, sizeof(z_stream));
    if (!*state)
        return WS_NO_MEMORY;
    return inflateInit2(*state, MAX_WBITS + GZIP_HEADER) == Z_OK ? WS_OK : fail_memory("gzip");
}

static ws_status gzip_step(void *state, ws_flow *flow)
{
    z_stream *stream = state;
    if (flow->complete) {
        /* Tape and block devices pad the last member with zeros. */
        while (flow->in_size > 0 && *flow->in == 0)
            advance(flow, 1, 0);
        if (flow->in_size == 0)
            return WS_OK;
        inflateReset(stream);
    }

    stream->next_in = flow->in;
    stream->avail_in = (uInt)WS_MIN(flow->in_size, UINT_MAX);
    stream->next_out = flow->out;
    stream->avail_out = (uInt)WS_MIN(flow->out_size, UINT_MAX);
    int result = inflate(stream, Z_NO_FLUSH);
    advance(flow, (size_t)(stream->next_in - flow->in), (size_t)(stream->next_out - flow->out));
    flow->complete = result == Z_STREAM_END;

    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return WS_OK;
    if (result == Z_MEM_ERROR)
        return fail_memory("gzip");
    return ws_fail(WS_BAD_INPUT, "the gzip data is damaged (%s)",
                   stream->msg ? stream->msg : zError(result));
}

static void gzip_destroy(void *state)
{
    inflateEnd(state);
    ws_free(state);
}

static ws_status xz_create(void **state)
{
    *state = ws_allocate(1, sizeof(lzma_stream));
    if (!*state)
        return WS_NO_MEMORY;
    lzma_ret result = lzma_stream_decoder(*state, UINT64_C(1) << WINDOW_BITS, LZMA_CONCATENATED);
    return result == LZMA_OK ? WS_OK : fail_memory("xz");
}

static ws_status xz_step(void *state, ws_flow *flow)
{
    lzma_stream *stream = state;
    stream->next_in = flow->in;
    stream->avail_in = flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = flow->out_size;
    lzma_ret result = lzma_code(stream, flow->last ? LZMA_FINISH : LZMA_RUN);
    advance(flow, flow->in_size - stream->avail_in, flow->out_size - stream->avail_out);
    flow->complete = result == LZMA_STREAM_END;

    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
        return WS_OK;
    if (result == LZMA_MEM_ERROR)
        return fail_memory("xz");
    if (result == LZMA_MEMLIMIT_ERROR)
        return fail_window("xz");
    return ws_fail(WS_BAD_INPUT, "the xz data is damaged");
}

static void xz_destroy(void *state)
{
    lzma_end(state);
    ws_free(state);
}

static ws_status zstd_create(void **state)
{
    *state = ZSTD_createDCtx();
    if (!*state)
        return fail_memory("zstd");
    ZSTD_DCtx_setParameter(*state, ZSTD_d_windowLogMax, WINDOW_BITS);
    return WS_OK;
}

static ws_status zstd_step(void *state, ws_flow *flow)
{
    ZSTD_inBuffer in = {.src = flow->in, .size = flow->in_size};
    ZSTD_outBuffer out = {.dst = flow->out, .size = flow->out_size};
    size_t result = ZSTD_decompressStream(state, &out, &in);
    advance(flow, in.pos, out.pos);
    flow->complete = result == 0;

    if (!ZSTD_isError(result))
        return WS_OK;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return fail_memory("zstd");
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return fail_window("zstd");
    return ws_fail(WS_BAD_INPUT, "the zstd data is damaged (%s)", ZSTD_getErrorName(result));
}

static void zstd_destroy(void *state)
{
    ZSTD_freeDCtx(state);
}

static const ws_codec gzip = {"gzip", gzip_create, gzip_step, gzip_destroy};
static const ws_codec xz = {"xz", xz_create, xz_step, xz_destroy};
static const ws_codec zstd = {"zstd", zstd_create, zstd_step, zstd_destroy};

static const struct {
    const char *magic;
    const ws_codec *codec;
    const char *refusal;
} encodings[] = {
    {"\x1f\x8b", &gzip, NULL},
    {"\xfd\x37zXZ", &xz, NULL},
    {"\x28\xb5\x2f\xfd", &zstd, NULL},
    {"\x50\x2a\x4d\x18", &zstd, NULL}, /* The skippable frame that pzstd writes first. */
    {"BZh", NULL, "this is bzip2 data; decompress it, or use gzip, xz or zstd"},
    {"PK\x03\x04", NULL, "this is a zip archive; unpack it first"},
    {"\x93NUMPY", NULL, "this is a NumPy array, not text"},
    {"\xff\xfe", NULL, "this is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", NULL, "this is UTF-16 text; save it as UTF-8"},
};

ws_status ws_codec_detect(const uint8_t *start, size_t size, const ws_codec **codec)
{
    *codec = NULL;
    for (size_t i = 0; i < WS_COUNT_OF(encodings); i++) {
        size_t length = strlen(encodings[i].magic);
        if (size < length || memcmp(start, encodings[i].magic, length) != 0)
            continue;
        if (encodings[i].refusal)
            return ws_fail(WS_BAD_INPUT, "%s", encodings[i].refusal);
        *codec = encodings[i].codec;
    }
    return WS_OK;
}
