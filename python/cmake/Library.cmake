# Gives the target `warmstart` for a wheel, and sets `library_build`, `library_folder` and `withheld`.
set(WARMSTART_PREBUILT "" CACHE PATH "A build folder whose library is to be used as it is")
get_filename_component(top ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)

include(${top}/cmake/Flags.cmake)

if(WARMSTART_PREBUILT)
    set(library_build ${WARMSTART_PREBUILT})
    load_cache(${library_build} READ_WITH_PREFIX prebuilt_ CMAKE_INSTALL_LIBDIR WARMSTART_WITHHELD)
    set(library_folder ${prebuilt_CMAKE_INSTALL_LIBDIR})
    set(withheld ${prebuilt_WARMSTART_WITHHELD})
    add_library(warmstart SHARED IMPORTED)
    set_target_properties(warmstart PROPERTIES
        IMPORTED_LOCATION ${library_build}/libwarmstart${CMAKE_SHARED_LIBRARY_SUFFIX}
        INTERFACE_INCLUDE_DIRECTORIES ${top}/include)
    return()
endif()

set(missing)
foreach(need xxhash.h:libxxhash-dev zlib.h:zlib1g-dev lzma.h:liblzma-dev zstd.h:libzstd-dev
             gmp.h:libgmp-dev)
    string(REPLACE : ";" need ${need})
    list(POP_FRONT need header package)
    find_path(found_${package} ${header})
    if(NOT found_${package})
        string(APPEND missing " ${package}")
    endif()
endforeach()
if(missing)
    message(FATAL_ERROR "Building warmstart from source needs the headers of xxHash, zlib, "
                        "liblzma, zstd and GMP. On Debian or Ubuntu, run:\n"
                        "    sudo apt-get install${missing}\n")
endif()

# NVIDIA's wheels come before any toolkit, so that every machine builds the same code.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(*sys.path, sep=';', end='')"
                OUTPUT_VARIABLE package_folders)
find_path(CUDA_INCLUDE_DIR cudaTypedefs.h
          PATHS ${package_folders} PATH_SUFFIXES nvidia/cu13/include NO_DEFAULT_PATH)
find_path(NVRTC_INCLUDE_DIR nvrtc.h
          PATHS ${package_folders} PATH_SUFFIXES nvidia/cu13/include NO_DEFAULT_PATH)

set(library_build ${CMAKE_CURRENT_BINARY_DIR}/library)
set(library_folder lib)
set(CMAKE_INSTALL_LIBDIR ${library_folder} CACHE PATH "" FORCE)
add_subdirectory(${top} ${library_build} EXCLUDE_FROM_ALL)
set(withheld ${WARMSTART_WITHHELD})
add_custom_target(installed_targets ALL)
add_dependencies(installed_targets warmstart warmstart_static warmstart_command)
message(STATUS "CUDA's headers: ${CUDA_INCLUDE_DIR}")
