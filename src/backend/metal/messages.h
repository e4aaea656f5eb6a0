/* All that the back end knows of Apple's interfaces: each message, class and constant.
 * tests/metal/check_reference.py compares this file with Apple's own C++ headers for Metal. */
#ifndef WS_BACKEND_METAL_MESSAGES_H
#define WS_BACKEND_METAL_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On arm64, NSUInteger is size_t, NSInteger is long and BOOL is bool. */
typedef struct ws_objc_object *ws_id;

typedef struct ws_mtl_size {
    size_t width;
    size_t height;
    size_t depth;
} ws_mtl_size;

typedef struct ws_ns_range {
    size_t location;
    size_t length;
} ws_ns_range;

typedef struct ws_ns_version {
    long major;
    long minor;
    long patch;
} ws_ns_version;

/* Each row is a class or protocol, a selector, our name for it, its result and its arguments. The
 * caller owns what `alloc` and the selectors that start with `new` give. Any other object lasts
 * until the autorelease pool ends, or as long as the object that it came from. */
/* clang-format off */
#define WS_METAL_MESSAGES(M)                                                                       \
    M(NSObject, "alloc", alloc, ws_id)                                                             \
    M(NSObject, "init", init, ws_id)                                                               \
    M(NSObject, "retain", retain, ws_id)                                                           \
    M(NSObject, "release", release, void)                                                          \
    M(NSString, "stringWithCString:encoding:", string_with_text, ws_id, const char *, size_t)      \
    M(NSString, "UTF8String", string_text, const char *)                                           \
    M(NSArray, "arrayWithObject:", array_with_object, ws_id, ws_id)                                \
    M(NSArray, "count", array_count, size_t)                                                       \
    M(NSArray, "objectAtIndex:", array_at, ws_id, size_t)                                          \
    M(NSDictionary, "keyEnumerator", dictionary_keys, ws_id)                                       \
    M(NSDictionary, "objectForKey:", dictionary_at, ws_id, ws_id)                                  \
    M(NSEnumerator, "nextObject", next_object, ws_id)                                              \
    M(NSError, "code", error_code, long)                                                           \
    M(NSError, "localizedDescription", error_description, ws_id)                                   \
    M(NSURL, "fileURLWithPath:", url_with_path, ws_id, ws_id)                                      \
    M(NSProcessInfo, "processInfo", process_info, ws_id)                                           \
    M(NSProcessInfo, "operatingSystemVersionString", system_version, ws_id)                        \
    M(NSProcessInfo, "isOperatingSystemAtLeastVersion:", system_is_at_least, bool, ws_ns_version)  \
                                                                                                   \
    M(MTLDevice, "name", device_name, ws_id)                                                       \
    M(MTLDevice, "registryID", registry_id, uint64_t)                                              \
    M(MTLDevice, "maxThreadsPerThreadgroup", max_block, ws_mtl_size)                               \
    M(MTLDevice, "maxThreadgroupMemoryLength", max_shared_bytes, size_t)                           \
    M(MTLDevice, "maxBufferLength", max_buffer_bytes, size_t)                                      \
    M(MTLDevice, "recommendedMaxWorkingSetSize", working_set_bytes, uint64_t)                      \
    M(MTLDevice, "newBufferWithLength:options:", new_buffer, ws_id, size_t, size_t)                \
    M(MTLDevice, "newCommandQueue", new_queue, ws_id)                                              \
    M(MTLDevice, "newSharedEvent", new_shared_event, ws_id)                                        \
    M(MTLDevice, "newLibraryWithSource:options:error:",                                            \
      new_library_from_source, ws_id, ws_id, ws_id, ws_id *)                                       \
    M(MTLDevice, "newLibraryWithData:error:", new_library_from_data, ws_id, ws_id, ws_id *)        \
    M(MTLDevice, "newComputePipelineStateWithDescriptor:options:reflection:error:",                \
      new_pipeline, ws_id, ws_id, size_t, ws_id *, ws_id *)                                        \
    M(MTLDevice, "newBinaryArchiveWithDescriptor:error:", new_archive, ws_id, ws_id, ws_id *)      \
                                                                                                   \
    M(MTLResource, "device", resource_device, ws_id)                                               \
    M(MTLResource, "storageMode", storage_mode, size_t)                                            \
    M(MTLResource, "hazardTrackingMode", hazard_tracking_mode, size_t)                             \
    M(MTLBuffer, "contents", buffer_contents, void *)                                              \
    M(MTLBuffer, "length", buffer_length, size_t)                                                  \
                                                                                                   \
    M(MTLCompileOptions, "setFastMathEnabled:", set_fast_math, void, bool)                         \
    M(MTLCompileOptions, "setLanguageVersion:", set_language_version, void, size_t)                \
    M(MTLLibrary, "functionNames", function_names, ws_id)                                          \
    M(MTLLibrary, "newFunctionWithName:", new_function, ws_id, ws_id)                              \
    M(MTLLibrary, "newFunctionWithName:constantValues:error:",                                     \
      new_specialised_function, ws_id, ws_id, ws_id, ws_id *)                                      \
    M(MTLFunction, "functionType", function_type, size_t)                                          \
    M(MTLFunction, "functionConstantsDictionary", function_constants, ws_id)                       \
    M(MTLFunctionConstant, "index", constant_index, size_t)                                        \
    M(MTLFunctionConstant, "type", constant_type, size_t)                                          \
    M(MTLFunctionConstant, "required", constant_is_required, bool)                                 \
    M(MTLFunctionConstantValues, "setConstantValue:type:atIndex:",                                 \
      set_constant, void, const void *, size_t, size_t)                                            \
                                                                                                   \
    M(MTLComputePipelineDescriptor, "setComputeFunction:", set_function, void, ws_id)              \
    M(MTLComputePipelineDescriptor, "setBinaryArchives:", set_archives, void, ws_id)               \
    M(MTLComputePipelineState, "maxTotalThreadsPerThreadgroup", max_block_threads, size_t)         \
    M(MTLComputePipelineState, "staticThreadgroupMemoryLength", static_shared_bytes, size_t)       \
    M(MTLBinaryArchiveDescriptor, "setUrl:", set_url, void, ws_id)                                 \
    M(MTLBinaryArchive, "addComputePipelineFunctionsWithDescriptor:error:",                        \
      archive_add, bool, ws_id, ws_id *)                                                           \
    M(MTLBinaryArchive, "serializeToURL:error:", archive_write, bool, ws_id, ws_id *)              \
                                                                                                   \
    M(MTLComputePipelineReflection, "bindings", bindings, ws_id)                                   \
    M(MTLBinding, "name", binding_name, ws_id)                                                     \
    M(MTLBinding, "type", binding_type, long)                                                      \
    M(MTLBinding, "index", binding_index, size_t)                                                  \
    M(MTLBinding, "access", binding_access, size_t)                                                \
    M(MTLBinding, "isUsed", binding_is_used, bool)                                                 \
    M(MTLBinding, "isArgument", binding_is_argument, bool)                                         \
    M(MTLBufferBinding, "bufferAlignment", binding_alignment, size_t)                              \
    M(MTLBufferBinding, "bufferDataSize", binding_size, size_t)                                    \
    M(MTLBufferBinding, "bufferDataType", binding_data_type, size_t)                               \
    M(MTLBufferBinding, "bufferStructType", binding_struct, ws_id)                                 \
    M(MTLStructType, "members", struct_members, ws_id)                                             \
    M(MTLStructMember, "offset", member_offset, size_t)                                            \
    M(MTLStructMember, "dataType", member_type, size_t)                                            \
                                                                                                   \
    M(MTLCommandQueue, "device", queue_device, ws_id)                                              \
    M(MTLCommandQueue, "commandBuffer", command_buffer, ws_id)                                     \
    M(MTLCommandBuffer, "computeCommandEncoder", compute_encoder, ws_id)                           \
    M(MTLCommandBuffer, "blitCommandEncoder", blit_encoder, ws_id)                                 \
    M(MTLCommandBuffer, "encodeSignalEvent:value:", encode_signal, void, ws_id, uint64_t)          \
    M(MTLCommandBuffer, "commit", commit, void)                                                    \
    M(MTLCommandBuffer, "waitUntilCompleted", wait_until_completed, void)                          \
    M(MTLCommandBuffer, "status", status, size_t)                                                  \
    M(MTLCommandBuffer, "error", error, ws_id)                                                     \
    M(MTLCommandBuffer, "GPUEndTime", end_time, double)                                            \
    M(MTLCommandEncoder, "endEncoding", end_encoding, void)                                        \
    M(MTLComputeCommandEncoder, "setComputePipelineState:", set_pipeline, void, ws_id)             \
    M(MTLComputeCommandEncoder, "setBuffer:offset:atIndex:",                                       \
      set_buffer, void, ws_id, size_t, size_t)                                                     \
    M(MTLComputeCommandEncoder, "setBytes:length:atIndex:",                                        \
      set_bytes, void, const void *, size_t, size_t)                                               \
    M(MTLComputeCommandEncoder, "setThreadgroupMemoryLength:atIndex:",                             \
      set_shared_bytes, void, size_t, size_t)                                                      \
    M(MTLComputeCommandEncoder, "dispatchThreadgroups:threadsPerThreadgroup:",                     \
      dispatch, void, ws_mtl_size, ws_mtl_size)                                                    \
    M(MTLBlitCommandEncoder, "copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:",       \
      copy, void, ws_id, size_t, ws_id, size_t, size_t)                                            \
    M(MTLBlitCommandEncoder, "fillBuffer:range:value:", fill, void, ws_id, ws_ns_range, uint8_t)   \
    M(MTLSharedEvent, "signaledValue", signalled_value, uint64_t)                                  \
    M(MTLSharedEvent, "setSignaledValue:", set_signalled_value, void, uint64_t)

/* The classes that get messages themselves. */
#define WS_METAL_CLASSES(C)                                                                        \
    C(NSArray)                                                                                     \
    C(NSProcessInfo)                                                                               \
    C(NSString)                                                                                    \
    C(NSURL)                                                                                       \
    C(MTLBinaryArchiveDescriptor)                                                                  \
    C(MTLCompileOptions)                                                                           \
    C(MTLComputePipelineDescriptor)                                                                \
    C(MTLFunctionConstantValues)
/* clang-format on */

/* Under Apple's names, so that they can be looked up. */
enum {
    NSUTF8StringEncoding = 4,

    MTLBindingAccessReadOnly = 0,
    MTLBindingTypeBuffer = 0,
    MTLBindingTypeThreadgroupMemory = 1,
    MTLCommandBufferErrorOutOfMemory = 8,
    MTLCommandBufferStatusCompleted = 4,
    MTLFunctionTypeKernel = 3,
    MTLHazardTrackingModeUntracked = 1,
    MTLPipelineOptionBindingInfo = 1,
    MTLPipelineOptionBufferTypeInfo = 2,
    MTLPipelineOptionFailOnBinaryArchiveMiss = 4,
    MTLResourceStorageModeShared = 0,
    MTLStorageModeShared = 0,

    MTLDataTypeStruct = 1,
    MTLDataTypeFloat = 3,
    MTLDataTypeHalf = 16,
    MTLDataTypeInt = 29,
    MTLDataTypeUInt = 33,
    MTLDataTypeShort = 37,
    MTLDataTypeUShort = 41,
    MTLDataTypeChar = 45,
    MTLDataTypeUChar = 49,
    MTLDataTypeBool = 53,
    MTLDataTypeLong = 81,
    MTLDataTypeULong = 85,

    MTLLanguageVersion2_3 = 0x20003,
    MTLLanguageVersion2_4 = 0x20004,
    MTLLanguageVersion3_0 = 0x30000,
    MTLLanguageVersion3_1 = 0x30001,
    MTLLanguageVersion3_2 = 0x30002,
    MTLLanguageVersion4_0 = 0x40000
};

#endif
