/* Encoders, with the rules that Metal's validation layer has on macOS. */
#include "metal/double/inside.h"

enum { ALIGNMENT = 4, SHARED_ALIGNMENT = 16, MAX_INLINE_BYTES = 4096, TYPE_ALIGNMENT = 256 };

typedef struct encoder {
    object base;
    commands *owner;
    bool is_open;
    step state;
} encoder;

typedef struct range {
    size_t location, length;
} range;

static object *open_encoder(commands *owner, SEL selector, const kind *of)
{
    expect_between_encoders(owner, selector);
    if (fails(selector, NULL))
        return NULL;

    encoder *made = autorelease(create(of, owner->base.device));
    made->owner = keep(made, owner);
    made->is_open = true;
    add_one(&counts.encoders);
    return owner->open_encoder = &made->base;
}

object *open_compute(SELF(commands))
{
    return open_encoder(self, selector, &compute_kind);
}

object *open_blit(SELF(commands))
{
    return open_encoder(self, selector, &blit_kind);
}

static void expect_open(const encoder *self, SEL selector)
{
    require(self->is_open, "%s came after endEncoding", sel_getName(selector));
}

static void end_encoding(SELF(encoder))
{
    expect_open(self, selector);
    self->is_open = false;
    self->owner->open_encoder = NULL;
}

static void finish_encoder(object *base)
{
    require(!((encoder *)base)->is_open, "an encoder was released without endEncoding");
}

const kind encoder_kind = {"MTLCommandEncoder",
                           .methods = METHODS(METHOD("endEncoding", "v@:", end_encoding))};

static slot use_buffer(encoder *self, SEL selector, object *buffer, size_t offset, size_t size)
{
    expect_open(self, selector);
    keep(self->owner, expect(buffer, &buffer_kind));
    require(offset % ALIGNMENT == 0, "offset %zu is not a multiple of 4", offset);
    require(offset < buffer->size && size <= buffer->size - offset,
            "%zu bytes at offset %zu are outside a buffer of %zu", size, offset, buffer->size);
    return (slot){(char *)buffer->bytes + offset, size ? size : buffer->size - offset, offset,
                  false};
}

static void set_pipeline(SELF(encoder), function *pipeline)
{
    expect_open(self, selector);
    self->state.pipeline = keep(self->owner, expect(pipeline, &pipeline_kind));
}

static void set_buffer(SELF(encoder), object *buffer, size_t offset, size_t index)
{
    require(index < MSL_SLOTS, "there is no buffer index %zu", index);
    self->state.slots[index] = use_buffer(self, selector, buffer, offset, 0);
}

static void set_bytes(SELF(encoder), const void *bytes, size_t length, size_t index)
{
    expect_open(self, selector);
    require(index < MSL_SLOTS, "there is no buffer index %zu", index);
    require(length && length <= MAX_INLINE_BYTES, "setBytes cannot take %zu bytes", length);

    object *copy = adopt(self->owner, create(&data_kind, NULL));
    require(posix_memalign(&copy->bytes, TYPE_ALIGNMENT, length) == 0, "out of memory");
    self->state.slots[index] = (slot){memcpy(copy->bytes, bytes, length), length, 0, true};
}

static void set_shared(SELF(encoder), size_t length, size_t index)
{
    expect_open(self, selector);
    require(index == 0, "the double has only [[threadgroup(0)]]");
    require(length % SHARED_ALIGNMENT == 0, "%zu is not a multiple of 16", length);
    self->state.shared_bytes = length;
}

static void check_argument(const step *state, const msl_argument *argument)
{
    if (argument->kind == BINDING_SHARED) {
        require(state->shared_bytes, "%s has no threadgroup memory", argument->name);
        return;
    }

    const slot *bound = &state->slots[argument->index];
    require(argument->kind == BINDING_BUFFER && bound->address, "%s is not bound", argument->name);
    require(bound->size >= argument->size, "%s has too few bytes", argument->name);
    require(bound->offset % argument->alignment == 0, "%s is not aligned", argument->name);
    require(!bound->is_inline || argument->is_read_only, "%s needs a buffer", argument->name);
}

static void dispatch(SELF(encoder), mtl_size grid, mtl_size block)
{
    expect_open(self, selector);
    step *state = &self->state;
    require(state->pipeline, "a dispatch has no pipeline");
    const msl_function *code = state->pipeline->code;

    size_t threads = block.width * block.height * block.depth;
    require(grid.width && grid.height && grid.depth, "a grid is empty");
    require(threads && threads <= MAX_BLOCK_THREADS, "a threadgroup has %zu threads", threads);
    require(code->static_shared_bytes + state->shared_bytes <= MAX_SHARED_BYTES,
            "%s has too much threadgroup memory", code->name);
    for (const msl_argument *argument = code->arguments; argument->name; argument++)
        if (argument->is_used)
            check_argument(state, argument);

    state->run = run_dispatch;
    state->grid = grid;
    state->block = block;
    add_step(self->owner, state);
}

const kind compute_kind = {
    "MTLComputeCommandEncoder", &encoder_kind, sizeof(encoder), .finish = finish_encoder,
    .methods = METHODS(
        METHOD("setComputePipelineState:", "v@:@", set_pipeline),
        METHOD("setBuffer:offset:atIndex:", "v@:@QQ", set_buffer),
        METHOD("setBytes:length:atIndex:", "v@:r^vQQ", set_bytes),
        METHOD("setThreadgroupMemoryLength:atIndex:", "v@:QQ", set_shared),
        METHOD("dispatchThreadgroups:threadsPerThreadgroup:", "v@:{?=QQQ}{?=QQQ}", dispatch))};

static void run_blit(const step *self)
{
    if (self->slots[1].address)
        memcpy(self->slots[0].address, self->slots[1].address, self->slots[0].size);
    else
        memset(self->slots[0].address, (int)self->value, self->slots[0].size);
    add_one(&counts.blits);
}

static slot use_range(encoder *self, SEL selector, object *buffer, size_t offset, size_t size)
{
    require(size && size % ALIGNMENT == 0, "a blit of %zu bytes is not a multiple of 4", size);
    return use_buffer(self, selector, buffer, offset, size);
}

static void copy(SELF(encoder), object *source, size_t from, object *target, size_t to, size_t size)
{
    require(source != target || from + size <= to || to + size <= from, "a copy's ranges overlap");
    add_step(self->owner, &(step){.run = run_blit,
                                  .slots = {use_range(self, selector, target, to, size),
                                            use_range(self, selector, source, from, size)}});
}

static void fill(SELF(encoder), object *target, range part, uint8_t value)
{
    slot filled = use_range(self, selector, target, part.location, part.length);
    add_step(self->owner, &(step){.run = run_blit, .slots = {filled}, .value = value});
}

const kind blit_kind = {
    "MTLBlitCommandEncoder", &encoder_kind, sizeof(encoder), .finish = finish_encoder,
    .methods = METHODS(
        METHOD("copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:", "v@:@Q@QQ", copy),
        METHOD("fillBuffer:range:value:", "v@:@{_NSRange=QQ}C", fill))};
