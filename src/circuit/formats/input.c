#include "circuit/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

enum { CHUNK_BYTES = 1 << 16 };

/* Real circuits shrink about tenfold. Text that grows far beyond that is a compression bomb. */
enum { FREE_EXPANSION_BYTES = 32 << 20, MAX_EXPANSION = 200 };

static bool is_standard_input(const ws_source *source)
{
    return source->path && strcmp(source->path, "-") == 0;
}

const char *ws_source_name(const ws_source *source)
{
    if (source->name)
        return source->name;
    if (is_standard_input(source))
        return "<stdin>";
    return source->path ? source->path : "<memory>";
}

ws_status ws_input_open(ws_byte_input *input, const ws_source *source)
{
    if (!source->path) {
        input->flow = (ws_flow){.in = source->data, .in_size = source->size, .last = true};
        input->source_size = source->size;
        return WS_OK;
    }

    input->descriptor = STDIN_FILENO;
    if (!is_standard_input(source)) {
        input->descriptor = ws_file_open(source->path, O_RDONLY, 0);
        if (input->descriptor < 0)
            return ws_fail_errno(errno, "cannot open %s", source->path);
        input->owns_descriptor = true;
    }

    struct stat facts = {0};
    if (fstat(input->descriptor, &facts) == 0 && S_ISDIR(facts.st_mode))
        return ws_fail_errno(EISDIR, "cannot read %s", ws_source_name(source));
    if (S_ISREG(facts.st_mode))
        input->source_size = (uint64_t)facts.st_size;

    input->chunk = ws_allocate(CHUNK_BYTES, 1);
    return input->chunk ? WS_OK : WS_NO_MEMORY;
}

void ws_input_close(ws_byte_input *input)
{
    if (input->decoder)
        input->codec->destroy(input->decoder);
    if (input->owns_descriptor)
        close(input->descriptor);
    ws_free(input->chunk);
    *input = (ws_byte_input){0};
}

/* If the chunk is used up, reads the next. A pipe may give less than a magic number at a time. */
static ws_status refill(ws_byte_input *input)
{
    ws_flow *flow = &input->flow;
    if (flow->in_size > 0 || flow->last)
        return WS_OK;

    flow->in = input->chunk;
    while (flow->in_size < WS_MAGIC_BYTES && !flow->last) {
        ssize_t got =
            read(input->descriptor, input->chunk + flow->in_size, CHUNK_BYTES - flow->in_size);
        if (got < 0 && errno != EINTR)
            return ws_fail_errno(errno, "cannot read");
        flow->in_size += got > 0 ? (size_t)got : 0;
        flow->last = got == 0;
    }
    return WS_OK;
}

static ws_status decompress(ws_byte_input *input, void *target, size_t capacity, size_t *size)
{
    ws_flow *flow = &input->flow;
    flow->out = target;
    flow->out_size = capacity;

    while (flow->out_size == capacity) {
        WS_TRY(refill(input));
        size_t offered = flow->in_size;
        if (offered == 0 && flow->complete)
            break;

        WS_TRY(input->codec->step(input->decoder, flow));
        input->consumed += offered - flow->in_size;
        if (offered == flow->in_size && flow->out_size == capacity && !flow->complete)
            return ws_fail(WS_BAD_INPUT, "the %s data is cut short after %" PRIu64 " bytes",
                           input->codec->name, input->consumed);
    }

    *size = capacity - flow->out_size;
    input->produced += *size;
    if (input->produced > FREE_EXPANSION_BYTES + MAX_EXPANSION * input->consumed)
        return ws_fail(WS_OVER_LIMIT,
                       "%" PRIu64 " bytes of %s data expand to %" PRIu64 ", over the limit of %d "
                       "times; if that is meant, decompress the file first",
                       input->consumed, input->codec->name, input->produced, MAX_EXPANSION);
    return WS_OK;
}

ws_status ws_input_read(ws_byte_input *input, void *target, size_t capacity, size_t *size)
{
    if (input->peeked_size) {
        *(uint8_t *)target = input->peeked;
        *size = 1;
        input->peeked_size = 0;
        return WS_OK;
    }

    ws_flow *flow = &input->flow;
    WS_TRY(refill(input));
    if (!input->detected) {
        input->detected = true;
        WS_TRY(ws_codec_detect(flow->in, flow->in_size, &input->codec));
        if (input->codec)
            WS_TRY(input->codec->create(&input->decoder));
    }
    if (input->codec)
        return decompress(input, target, capacity, size);

    *size = WS_MIN(capacity, flow->in_size);
    if (*size > 0) {
        memcpy(target, flow->in, *size);
        flow->in += *size;
        flow->in_size -= *size;
    }
    return WS_OK;
}

ws_status ws_input_peek(ws_byte_input *input, int *byte)
{
    size_t size = 0;
    WS_TRY(ws_input_read(input, &input->peeked, 1, &size));
    input->peeked_size = size;
    *byte = size ? input->peeked : -1;
    return WS_OK;
}
