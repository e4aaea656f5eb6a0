/* SPIRV-Tools and SPIRV-Cross. They are megabytes of C++, so the build links the functions below
 * into a library of their own, which is opened when the first module is loaded. */
#ifndef WS_BACKEND_VULKAN_SPIRV_TOOLS_H
#define WS_BACKEND_VULKAN_SPIRV_TOOLS_H

#include <spirv-tools/libspirv.h>
#include <spirv_cross/spirv_cross_c.h>

#include "base/status.h"

/* CMakeLists.txt reads this list. */
#define WS_SPV_FUNCTIONS(X)                                                                        \
    X(spvBinaryParse)                                                                              \
    X(spvContextCreate)                                                                            \
    X(spvContextDestroy)                                                                           \
    X(spvDiagnosticDestroy)                                                                        \
    X(spvValidateWithOptions)                                                                      \
    X(spvValidatorOptionsCreate)                                                                   \
    X(spvValidatorOptionsDestroy)                                                                  \
    X(spvValidatorOptionsSetAllowLocalSizeId)                                                      \
    X(spvValidatorOptionsSetScalarBlockLayout)                                                     \
    X(spvValidatorOptionsSetUniformBufferStandardLayout)                                           \
    X(spvc_compiler_create_shader_resources)                                                       \
    X(spvc_compiler_get_buffer_block_decorations)                                                  \
    X(spvc_compiler_get_declared_struct_size)                                                      \
    X(spvc_compiler_get_declared_struct_size_runtime_array)                                        \
    X(spvc_compiler_get_decoration)                                                                \
    X(spvc_compiler_get_name)                                                                      \
    X(spvc_compiler_get_type_handle)                                                               \
    X(spvc_compiler_set_entry_point)                                                               \
    X(spvc_compiler_type_struct_member_array_stride)                                               \
    X(spvc_compiler_type_struct_member_offset)                                                     \
    X(spvc_context_create)                                                                         \
    X(spvc_context_create_compiler)                                                                \
    X(spvc_context_destroy)                                                                        \
    X(spvc_context_get_last_error_string)                                                          \
    X(spvc_context_parse_spirv)                                                                    \
    X(spvc_resources_get_resource_list_for_type)                                                   \
    X(spvc_type_get_array_dimension)                                                               \
    X(spvc_type_get_basetype)                                                                      \
    X(spvc_type_get_bit_width)                                                                     \
    X(spvc_type_get_columns)                                                                       \
    X(spvc_type_get_member_type)                                                                   \
    X(spvc_type_get_num_array_dimensions)                                                          \
    X(spvc_type_get_num_member_types)                                                              \
    X(spvc_type_get_vector_size)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the second is a member's name. */
#define WS_SPV_FIELD(name) __typeof__(name) *name;

typedef struct ws_spv_tools {
    WS_SPV_FUNCTIONS(WS_SPV_FIELD)
} ws_spv_tools;

/* Valid once ws_spv_load_tools has succeeded. */
extern ws_spv_tools ws_spv;

ws_status ws_spv_load_tools(void);

#endif
