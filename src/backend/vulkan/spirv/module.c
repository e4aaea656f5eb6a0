#include "backend/vulkan/spirv/module.h"

#include "base/text.h"

bool ws_spv_constant(const ws_spv_module *module, uint32_t id, uint64_t *bits)
{
    const uint32_t *at = module->ids[id].definition;
    *bits = 0;
    if (ws_spv_op(at) == SpvOpConstant)
        *bits = at[3] | (ws_spv_length(at) > 4 ? (uint64_t)at[4] << WS_SPV_WORD_BITS : 0);
    return ws_spv_op(at) == SpvOpConstant || ws_spv_op(at) == SpvOpConstantNull;
}

uint32_t ws_spv_atomic_pointer(const uint32_t *instruction)
{
    SpvOp op = ws_spv_op(instruction);
    if (op == SpvOpAtomicStore)
        return instruction[1];
    bool is_atomic = (op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT;
    return is_atomic ? instruction[3] : 0;
}

static ws_status validate(const ws_vulkan_adapter *adapter, spv_context context,
                          const ws_u32_array *words)
{
    const ws_vulkan_features *features = &adapter->features;
    spv_validator_options options = ws_spv.spvValidatorOptionsCreate();
    ws_spv.spvValidatorOptionsSetScalarBlockLayout(options, features->v12.scalarBlockLayout);
    ws_spv.spvValidatorOptionsSetUniformBufferStandardLayout(
        options, features->v12.uniformBufferStandardLayout);
    ws_spv.spvValidatorOptionsSetAllowLocalSizeId(options, features->v13.maintenance4);

    spv_const_binary_t binary = {words->items, words->count};
    spv_diagnostic diagnostic = NULL;
    ws_status status = WS_OK;
    if (ws_spv.spvValidateWithOptions(context, options, &binary, &diagnostic) != SPV_SUCCESS) {
        const char *reason = diagnostic ? diagnostic->error : "the validator gave no reason";
        size_t length = strlen(reason);
        while (length && reason[length - 1] == '\n')
            length--;
        status = ws_fail(WS_BAD_INPUT, "invalid SPIR-V for Vulkan 1.%u: %.*s",
                         VK_API_VERSION_MINOR(adapter->version), (int)length, reason);
    }
    ws_spv.spvDiagnosticDestroy(diagnostic);
    ws_spv.spvValidatorOptionsDestroy(options);
    return status;
}

typedef struct indexer {
    ws_spv_module *module;
    const uint32_t *at;
    uint32_t function; /* 0 before the first. */
} indexer;

static bool is_global_variable(const ws_spv_module *module, uint32_t id)
{
    const uint32_t *at = module->ids[id].definition;
    return at && ws_spv_op(at) == SpvOpVariable && at[3] != SpvStorageClassFunction;
}

/* What a pointer was derived from. Only unreachable code can define an id after its use. */
static uint32_t base_of(const ws_spv_module *module, uint32_t id)
{
    for (;;) {
        const uint32_t *at = module->ids[id].definition;
        SpvOp op = at ? ws_spv_op(at) : SpvOpNop;
        if ((op != SpvOpAccessChain && op != SpvOpInBoundsAccessChain && op != SpvOpCopyObject) ||
            module->ids[at[3]].definition >= at)
            return id;
        id = at[3];
    }
}

static ws_status note_uses(const indexer *self, const spv_parsed_instruction_t *parsed)
{
    ws_spv_module *module = self->module;
    const uint32_t *at = self->at;
    SpvOp op = ws_spv_op(at);
    if (op == SpvOpFunctionCall)
        WS_TRY(ws_array_push(&module->uses, (ws_spv_use){self->function, at[3], false}));

    for (size_t index = 0; index < parsed->num_operands; index++) {
        uint32_t id = at[parsed->operands[index].offset];
        if (parsed->operands[index].type == SPV_OPERAND_TYPE_ID && is_global_variable(module, id))
            WS_TRY(ws_array_push(&module->uses, (ws_spv_use){self->function, id, false}));
    }

    uint32_t target = op == SpvOpStore || op == SpvOpCopyMemory ? at[1] : ws_spv_atomic_pointer(at);
    if (!target || op == SpvOpAtomicLoad || !is_global_variable(module, base_of(module, target)))
        return WS_OK;
    return ws_array_push(&module->uses,
                         (ws_spv_use){self->function, base_of(module, target), true});
}

static spv_result_t index_instruction(void *context, const spv_parsed_instruction_t *parsed)
{
    indexer *self = context;
    if (parsed->result_id)
        self->module->ids[parsed->result_id] =
            (ws_spv_id){.definition = self->at, .type = parsed->type_id};
    if (parsed->opcode == SpvOpFunction)
        self->function = parsed->result_id;

    ws_status status = self->function ? note_uses(self, parsed) : WS_OK;
    self->at += parsed->num_words;
    return status == WS_OK ? SPV_SUCCESS : SPV_ERROR_OUT_OF_MEMORY;
}

static ws_status build_index(spv_context context, ws_spv_module *module)
{
    module->id_count = module->words.items[WS_SPV_BOUND_WORD];
    module->ids = ws_allocate(module->id_count, sizeof *module->ids);
    if (!module->ids)
        return WS_NO_MEMORY;

    indexer self = {module, module->words.items + WS_SPV_HEADER_WORDS, 0};
    spv_result_t result = ws_spv.spvBinaryParse(context, &self, module->words.items,
                                                module->words.count, NULL, index_instruction, NULL);
    return result == SPV_SUCCESS ? WS_OK : WS_NO_MEMORY;
}

ws_status ws_spv_read(const ws_vulkan_adapter *adapter, ws_spv_module *module)
{
    spv_context context = ws_spv.spvContextCreate(
        adapter->version < VK_API_VERSION_1_3 ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_3);
    ws_status status = validate(adapter, context, &module->words);
    if (status == WS_OK)
        status = build_index(context, module);
    ws_spv.spvContextDestroy(context);
    return status;
}

static void mark_used(ws_spv_module *module)
{
    module->ids[module->entry].is_used = true;
    for (bool found_more = true; found_more;) {
        found_more = false;
        for (size_t index = 0; index < module->uses.count; index++) {
            const ws_spv_use *use = &module->uses.items[index];
            ws_spv_id *used = &module->ids[use->id];
            if (module->ids[use->function].is_used) {
                found_more |= !used->is_used;
                used->is_used = true;
                used->is_written |= use->writes;
            }
        }
    }
}

static ws_status fail_no_entry(const ws_spv_module *module, const char *name)
{
    ws_text known = {0};
    WS_SPV_EACH (at, module)
        if (ws_spv_op(at) == SpvOpEntryPoint && at[1] == SpvExecutionModelGLCompute)
            ws_text_print(&known, "%s%s", known.count ? ", " : "", (const char *)&at[3]);

    ws_status status = known.status;
    if (status == WS_OK)
        status = ws_fail(WS_NOT_FOUND, "no compute entry point is named %s; the module has %s",
                         name, known.count ? known.items : "none");
    ws_text_free(&known);
    return status;
}

ws_status ws_spv_choose_entry(ws_spv_module *module, const char *name)
{
    WS_SPV_EACH (at, module) {
        if (ws_spv_op(at) != SpvOpEntryPoint)
            continue;
        module->entry_count++;
        if (at[1] == SpvExecutionModelGLCompute && strcmp((const char *)&at[3], name) == 0)
            module->entry = at[2];
    }
    if (!module->entry)
        return fail_no_entry(module, name);

    mark_used(module);
    return WS_OK;
}

void ws_spv_module_free(ws_spv_module *module)
{
    ws_array_free(&module->words);
    ws_array_free(&module->uses);
    ws_free(module->ids);
    *module = (ws_spv_module){0};
}
