if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

# Every build compiles the targets, so that they stay in step with the library and are linted.
add_library(fuzz_targets OBJECT absent.c binary.c circuit.c entry.c examine.c main.c npy.c source.c
            weights.c xgcf.c)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/cli
    $<TARGET_PROPERTY:warmstart_objects,INCLUDE_DIRECTORIES>)
target_compile_definitions(fuzz_targets PUBLIC
    $<TARGET_PROPERTY:warmstart_objects,COMPILE_DEFINITIONS>)

# The program has only the parsers and what they call, so that it builds quickly.
set(parsers)
function(add_parsers folder)
    list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/${folder}/\\1.c")
    file(GLOB found ${ARGN})
    set(parsers ${parsers} ${found} PARENT_SCOPE)
endfunction()

add_parsers(cli embed_entries common/files common/npy common/options common/report)
add_parsers(src/base *)
add_parsers(src/store *)
add_parsers(src/backend constant cuda/image cuda/ptx metal/source)
add_parsers(src/backend/cpu/cuda_c image lexer options refusal translate)
add_parsers(src/kernel dependencies directives language record request)
add_parsers(src/graph/passes/fusion options unit words)
add_parsers(src/circuit builder circuit decomposable finish key analysis/* formats/* lowering/*)

if(WARMSTART_HAVE_CUDA)
    target_include_directories(fuzz_targets SYSTEM PUBLIC ${NVRTC_INCLUDE_DIR})
    add_parsers(src/backend/cuda nvrtc/binary)
endif()
if(WARMSTART_HAVE_VULKAN)
    target_sources(fuzz_targets PRIVATE spirv.c)
    add_parsers(src/backend companion vulkan/spirv/*)

    # libspirv.h defines this constant, which C then exports from each file that includes it.
    file(GLOB readers ${PROJECT_SOURCE_DIR}/src/backend/vulkan/spirv/*.c)
    foreach(file ${readers})
        get_filename_component(name ${file} NAME_WE)
        set_property(SOURCE ${file} PROPERTY
            COMPILE_DEFINITIONS kDefaultMaxIdBound=bound_in_${name})
    endforeach()
endif()
if(WARMSTART_HAVE_WEBGPU)
    target_sources(fuzz_targets PRIVATE wgsl.c)
    target_include_directories(fuzz_targets SYSTEM PUBLIC ${WARMSTART_WGPU_DIR}/include)
    target_compile_definitions(fuzz_targets PRIVATE
        "FUZZ_WGPU_LIBRARY=\"${WARMSTART_WGPU_DIR}/lib/libwgpu_native.so\"")
    add_parsers(src/backend quiet webgpu/gpu webgpu/image webgpu/library webgpu/pipeline
                webgpu/wgsl/*)
    list(FILTER parsers EXCLUDE REGEX "wgsl/main.c$")
endif()

if(WARMSTART_SANITIZE MATCHES fuzzer)
    add_executable(fuzz ${parsers})
    target_link_libraries(fuzz PRIVATE fuzz_targets
        $<TARGET_PROPERTY:warmstart_objects,INTERFACE_LINK_LIBRARIES>)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=stat)
    set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    if(WARMSTART_HAVE_VULKAN)
        add_dependencies(fuzz warmstart_spirv)
    endif()
endif()
