/* A module that has been validated, so its instructions can be read without checks, and the steps
 * that ws_spv_prepare takes it through. Their messages leave out the module's name. */
#ifndef WS_BACKEND_VULKAN_SPIRV_MODULE_H
#define WS_BACKEND_VULKAN_SPIRV_MODULE_H

#include "backend/vulkan/spirv/spirv.h"
#include "backend/vulkan/spirv/tools.h"

enum { WS_SPV_BOUND_WORD = 3, WS_SPV_HEADER_WORDS = 5, WS_SPV_WORD_BITS = 32 };

typedef struct ws_spv_id {
    const uint32_t *definition; /* The instruction that makes it. */
    uint32_t type;
    bool is_used; /* A function or a module's variable that the chosen entry reaches. */
    bool is_written;
} ws_spv_id;

/* A function names a module's variable, or another function. */
typedef struct ws_spv_use {
    uint32_t function;
    uint32_t id;
    bool writes;
} ws_spv_use;

typedef struct ws_spv_module {
    ws_u32_array words;
    ws_spv_id *ids;
    uint32_t id_count;
    WS_ARRAY(ws_spv_use) uses;
    uint32_t entry;       /* The chosen entry's function. */
    uint32_t entry_count; /* Of all stages. */
} ws_spv_module;

static inline SpvOp ws_spv_op(const uint32_t *instruction)
{
    return (SpvOp)(*instruction & SpvOpCodeMask);
}

static inline uint32_t ws_spv_length(const uint32_t *instruction)
{
    return *instruction >> SpvWordCountShift;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is the name of a new variable. */
#define WS_SPV_EACH(at, module)                                                                    \
    for (const uint32_t *at = (module)->words.items + WS_SPV_HEADER_WORDS;                         \
         at < (module)->words.items + (module)->words.count; at += ws_spv_length(at))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The instruction that makes the type of a value. */
static inline const uint32_t *ws_spv_type_of(const ws_spv_module *module, uint32_t id)
{
    return module->ids[module->ids[id].type].definition;
}

/* The bits of an OpConstant or OpConstantNull. False for any other value. */
bool ws_spv_constant(const ws_spv_module *module, uint32_t id, uint64_t *bits);

/* The pointer through which an atomic instruction works, or 0 for any other. */
uint32_t ws_spv_atomic_pointer(const uint32_t *instruction);

/* Validates `words`, and fills in what precedes `entry`. */
ws_status ws_spv_read(const ws_vulkan_adapter *adapter, ws_spv_module *module);

/* Sets `entry`, and marks what it uses. */
ws_status ws_spv_choose_entry(ws_spv_module *module, const char *name);

void ws_spv_module_free(ws_spv_module *module);

/* Writes the module with plain constants in place of its specialisation constants, and of what is
 * computed from them. `frozen` stays empty if there are none. */
ws_status ws_spv_specialise(const ws_spv_module *module, const char *const *defines,
                            size_t define_count, ws_u32_array *frozen);

/* A scalar, as its low `width` bits. */
typedef struct ws_spv_value {
    uint64_t bits;
    uint32_t width;
} ws_spv_value;

/* Computes an operation of OpSpecConstantOp. WS_UNSUPPORTED, with no message, for one that is not
 * on integers or booleans, and WS_INVALID if its result is undefined. */
ws_status ws_spv_fold(SpvOp op, const ws_spv_value operands[3], uint64_t *result);

/* Capabilities, extensions, and the finer features that some instructions need. */
ws_status ws_spv_check_features(const ws_vulkan_adapter *adapter, const ws_spv_module *module);

/* Sets the entry's `block` and `shared_bytes`, within the device's limits. */
ws_status ws_spv_measure(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                         ws_spv_entry *entry);

/* Sets the entry's buffers and scalars, likewise. */
ws_status ws_spv_reflect(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                         const char *name, ws_spv_entry *entry);

#endif
