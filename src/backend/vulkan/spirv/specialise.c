/* Specialisation constants are fixed here and not by the driver. Array lengths and workgroup sizes
 * can then be checked, and the module that is validated is the very one that the driver gets. */
#include <inttypes.h>

#include "backend/constant.h"
#include "backend/vulkan/spirv/module.h"
#include "base/text.h"

enum { MOST_BITS = 64, MOST_OPERANDS = 3, FIRST_OPERAND = 4 };

typedef struct constant {
    const char *name;
    const char *define; /* That sets it. */
    uint32_t number;    /* Its SpecId. */
    bool has_number;
    bool is_open;       /* It stays a specialisation constant. */
    ws_spv_value value; /* The width is 0 unless it is a scalar whose value is known. */
} constant;

typedef struct freezer {
    const ws_spv_module *module;
    constant *constants; /* By id. */
    ws_u32_array *out;   /* It has room for all: no instruction grows. */
} freezer;

static bool is_specialisation(SpvOp op)
{
    return op >= SpvOpSpecConstantTrue && op <= SpvOpSpecConstantOp;
}

static ws_status fail_unknown(const freezer *self, const char *define)
{
    ws_text known = {0};
    for (uint32_t id = 0; id < self->module->id_count; id++) {
        const constant *item = &self->constants[id];
        if (!item->has_number)
            continue;
        ws_text_print(&known, "%s%" PRIu32, known.count ? ", " : "", item->number);
        if (item->name && *item->name)
            ws_text_print(&known, " (%s)", item->name);
    }

    size_t length;
    ws_split_define(define, &length);
    ws_status status = known.status;
    if (status == WS_OK)
        status = ws_fail(WS_INVALID, "there is no specialisation constant %.*s; the module has %s",
                         (int)length, define, known.count ? known.items : "none");
    ws_text_free(&known);
    return status;
}

/* Constants may share a number, as a named one and a workgroup's size often do. */
static ws_status assign(const freezer *self, const char *define)
{
    constant *end = self->constants + self->module->id_count;
    const constant *named = self->constants;
    while (named < end &&
           !(named->has_number && ws_define_names(define, named->name, named->number)))
        named++;
    if (named == end)
        return fail_unknown(self, define);

    for (constant *item = self->constants; item < end; item++)
        if (item->has_number && item->number == named->number)
            item->define = define;
    return WS_OK;
}

/* 1 for a boolean, and 0 for a type that is not a scalar. */
static uint32_t width_of(const uint32_t *type)
{
    SpvOp op = ws_spv_op(type);
    return op == SpvOpTypeInt || op == SpvOpTypeFloat ? type[2] : op == SpvOpTypeBool;
}

static ws_constant_kind kind_of(const uint32_t *type)
{
    if (ws_spv_op(type) == SpvOpTypeInt)
        return type[3] ? WS_CONSTANT_SIGNED : WS_CONSTANT_UNSIGNED;
    return ws_spv_op(type) == SpvOpTypeBool ? WS_CONSTANT_BOOL : WS_CONSTANT_FLOAT;
}

static void emit(const freezer *self, SpvOp op, const uint32_t *operands, uint32_t count)
{
    ws_u32_array *out = self->out;
    out->items[out->count++] = (count + 1) << SpvWordCountShift | op;
    memcpy(out->items + out->count, operands, count * sizeof *operands);
    out->count += count;
}

static void emit_unchanged(const freezer *self, const uint32_t *at)
{
    emit(self, ws_spv_op(at), at + 1, ws_spv_length(at) - 1);
}

/* Replaces the instruction that makes a scalar. */
static void emit_scalar(const freezer *self, const uint32_t *at, uint64_t bits)
{
    const uint32_t *type = ws_spv_type_of(self->module, at[2]);
    uint32_t width = width_of(type);
    bits &= UINT64_MAX >> (MOST_BITS - width);
    self->constants[at[2]].value = (ws_spv_value){bits, width};

    if (kind_of(type) == WS_CONSTANT_BOOL) {
        emit(self, bits ? SpvOpConstantTrue : SpvOpConstantFalse, at + 1, 2);
        return;
    }

    /* A narrow signed literal fills its word with its sign. */
    if (kind_of(type) == WS_CONSTANT_SIGNED && bits >> (width - 1))
        bits |= UINT64_MAX << (width - 1);
    uint32_t operands[] = {at[1], at[2], (uint32_t)bits, (uint32_t)(bits >> WS_SPV_WORD_BITS)};
    emit(self, SpvOpConstant, operands, width > WS_SPV_WORD_BITS ? 4 : 3);
}

static ws_status freeze_scalar(const freezer *self, const uint32_t *at)
{
    SpvOp op = ws_spv_op(at);
    uint64_t bits = op == SpvOpConstantTrue || op == SpvOpSpecConstantTrue;
    if (op == SpvOpConstant || op == SpvOpSpecConstant)
        bits = at[3] | (ws_spv_length(at) > 4 ? (uint64_t)at[4] << WS_SPV_WORD_BITS : 0);

    const char *define = self->constants[at[2]].define;
    const uint32_t *type = ws_spv_type_of(self->module, at[2]);
    if (define) {
        bits = 0;
        WS_TRY(ws_parse_constant(define, kind_of(type), ws_divide_up(width_of(type), 8), &bits));
    }
    emit_scalar(self, at, bits);
    return WS_OK;
}

static void freeze_composite(const freezer *self, const uint32_t *at)
{
    constant *whole = &self->constants[at[2]];
    for (uint32_t word = 3; word < ws_spv_length(at); word++)
        whole->is_open |= self->constants[at[word]].is_open;
    emit(self, whole->is_open ? SpvOpSpecConstantComposite : SpvOpConstantComposite, at + 1,
         ws_spv_length(at) - 1);
}

/* The part that an OpCompositeExtract names, or 0. */
static uint32_t extracted(const ws_spv_module *module, const uint32_t *at)
{
    uint32_t id = at[FIRST_OPERAND];
    for (uint32_t word = FIRST_OPERAND + 1; word < ws_spv_length(at); word++) {
        const uint32_t *whole = module->ids[id].definition;
        SpvOp op = ws_spv_op(whole);
        if ((op != SpvOpConstantComposite && op != SpvOpSpecConstantComposite) ||
            at[word] >= ws_spv_length(whole) - 3)
            return 0;
        id = whole[3 + at[word]];
    }
    return id;
}

static ws_status compute(const freezer *self, const uint32_t *at, uint64_t *bits)
{
    SpvOp op = (SpvOp)at[3];
    uint32_t count = ws_spv_length(at) - FIRST_OPERAND;
    if (!width_of(ws_spv_type_of(self->module, at[2])) || count == 0)
        return WS_UNSUPPORTED;

    if (op == SpvOpCompositeExtract) {
        ws_spv_value part = self->constants[extracted(self->module, at)].value;
        *bits = part.bits;
        return part.width ? WS_OK : WS_UNSUPPORTED;
    }
    if (op == SpvOpCompositeInsert || op == SpvOpVectorShuffle || count > MOST_OPERANDS)
        return WS_UNSUPPORTED;

    ws_spv_value operands[MOST_OPERANDS];
    for (uint32_t index = 0; index < MOST_OPERANDS; index++) {
        operands[index] = self->constants[at[FIRST_OPERAND + WS_MIN(index, count - 1)]].value;
        if (!operands[index].width)
            return WS_UNSUPPORTED;
    }
    return ws_spv_fold(op, operands, bits);
}

/* What is not computed here is left to the driver, and may not be a size. */
static ws_status freeze_operation(const freezer *self, const uint32_t *at)
{
    uint64_t bits;
    ws_status status = compute(self, at, &bits);
    if (status == WS_OK) {
        emit_scalar(self, at, bits);
    } else if (status == WS_UNSUPPORTED) {
        self->constants[at[2]].is_open = true;
        emit_unchanged(self, at);
        return WS_OK;
    }
    return status;
}

static ws_status freeze(const freezer *self, const uint32_t *at)
{
    switch (ws_spv_op(at)) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
        return freeze_scalar(self, at);
    case SpvOpSpecConstantOp:
        return freeze_operation(self, at);
    case SpvOpSpecConstantComposite:
        freeze_composite(self, at);
        return WS_OK;
    case SpvOpConstantNull:
        self->constants[at[2]].value.width = width_of(ws_spv_type_of(self->module, at[2]));
        break;
    case SpvOpDecorate:
        if (at[2] == SpvDecorationSpecId)
            return WS_OK;
        break;
    default:
        break;
    }
    emit_unchanged(self, at);
    return WS_OK;
}

static ws_status run(const freezer *self, const char *const *defines, size_t define_count)
{
    const ws_spv_module *module = self->module;
    bool has_any = false;
    WS_SPV_EACH (at, module) {
        SpvOp op = ws_spv_op(at);
        has_any |= is_specialisation(op);
        if (op == SpvOpName)
            self->constants[at[1]].name = (const char *)&at[2];
        if (op == SpvOpDecorate && at[2] == SpvDecorationSpecId) {
            self->constants[at[1]].number = at[3];
            self->constants[at[1]].has_number = true;
        }
    }
    for (size_t index = 0; index < define_count; index++)
        WS_TRY(assign(self, defines[index]));
    if (!has_any)
        return WS_OK;

    WS_TRY(ws_array_reserve(self->out, module->words.count));
    memcpy(self->out->items, module->words.items, WS_SPV_HEADER_WORDS * sizeof(uint32_t));
    self->out->count = WS_SPV_HEADER_WORDS;
    WS_SPV_EACH (at, module)
        WS_TRY(freeze(self, at));
    return WS_OK;
}

ws_status ws_spv_specialise(const ws_spv_module *module, const char *const *defines,
                            size_t define_count, ws_u32_array *frozen)
{
    freezer self = {module, ws_allocate(module->id_count, sizeof(constant)), frozen};
    ws_status status = self.constants ? run(&self, defines, define_count) : WS_NO_MEMORY;
    ws_free(self.constants);
    return status;
}
