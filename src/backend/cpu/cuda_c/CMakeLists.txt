if(APPLE)
    target_sources(warmstart_objects PRIVATE absent.c)
    return()
endif()

target_sources(warmstart_objects PRIVATE
    compiler.c
    fiber.c
    image.c
    lexer.c
    module.c
    options.c
    refusal.c
    scheduler.c
    toolchain.c
    translate.c
    warp.c
    workspace.c)

# A block's fibers all run on one thread and share nothing with another, so the thread sanitizer has
# nothing to find here; and it would need about a megabyte for each fiber that it was told of.
if(WARMSTART_SANITIZE MATCHES thread)
    set_source_files_properties(fiber.c scheduler.c TARGET_DIRECTORY warmstart_objects
                                PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# Embeds every file under shim/, and writes the table that shim.h declares.
file(GLOB_RECURSE shim_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS shim/*)
set(declarations "")
set(entries "")
foreach(file ${shim_files})
    string(MAKE_C_IDENTIFIER ws_${file} symbol)
    warmstart_embed_text(warmstart_objects ${symbol} ${file})
    string(APPEND declarations "extern const char ${symbol}[];\n")
    string(APPEND entries "    {\"${file}\", ${symbol}},\n")
endforeach()

# Any edit here may change the code that a kernel compiles to, so it makes cached kernels miss.
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c *.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} ${shim_files})
set(digest "")
foreach(file ${sources} ${shim_files})
    file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/${file} content)
    string(SHA256 digest "${digest} ${file} ${content}")
endforeach()

set(table ${PROJECT_BINARY_DIR}/embedded/ws_cuda_c_shim.c)
file(CONFIGURE OUTPUT ${table} CONTENT [[
#include "backend/cpu/cuda_c/shim.h"

${declarations}
const ws_header ws_cuda_c_shim[] = {
${entries}    {NULL, NULL}};

const char ws_cuda_c_source_digest[] = "${digest}";
]])
target_sources(warmstart_objects PRIVATE ${table})
