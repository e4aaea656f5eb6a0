# Writes the licences of other people's code that the installed files hold into one file,
# `notices`. The texts come from the very packages that are built in.
set(notices ${PROJECT_BINARY_DIR}/copyright)
set(common_folder /usr/share/common-licenses)
set(common_licences)
find_program(WARMSTART_DPKG_QUERY dpkg-query)

function(append_notice title)
    string(REPEAT = 80 rule)
    file(APPEND ${notices} "\n${rule}\n${title}\n${rule}\n")
    foreach(path IN LISTS ARGN)
        file(READ ${path} text)
        file(APPEND ${notices} "\n${text}")
    endforeach()
endfunction()

# The licence files of `package`, which installed `path`: Debian's, conda's, or those that other
# systems keep under the prefix.
function(find_licences result package path)
    get_filename_component(prefix "${path}" DIRECTORY)
    string(REGEX REPLACE "^(.*)/(include|lib|lib64)(/.*)?$" "\\1" prefix "${prefix}")
    string(TOLOWER ${package} package)
    set(patterns ${prefix}/share/licenses/${package}*/*)

    file(GLOB records ${prefix}/conda-meta/${package}-[0-9]*.json)
    foreach(record IN LISTS records)
        file(READ ${record} text)
        string(JSON folder ERROR_VARIABLE error GET "${text}" extracted_package_dir)
        list(APPEND patterns ${folder}/info/licenses/*)
    endforeach()

    if(WARMSTART_DPKG_QUERY)
        execute_process(COMMAND ${WARMSTART_DPKG_QUERY} --search ${path}
                        OUTPUT_VARIABLE owner ERROR_QUIET)
        if(owner MATCHES "^([^:, ]+)")
            list(APPEND patterns /usr/share/doc/${CMAKE_MATCH_1}/copyright)
        endif()
    endif()

    file(GLOB files LIST_DIRECTORIES false ${patterns})
    set(${result} ${files} PARENT_SCOPE)
endfunction()

# add_notice(PACKAGE PATH DESCRIPTION [LICENCE]). Debian's files only cite a common LICENCE, and
# some packages have no file, so its text is added at the end.
function(add_notice package path description)
    find_licences(files ${package} ${path})
    append_notice("${package}\n${description}" ${files})
    if(ARGN AND EXISTS ${common_folder}/${ARGN})
        set(common_licences ${common_licences} ${ARGN} PARENT_SCOPE)
    elseif(NOT files)
        message(STATUS "No licence text for ${package}: add it before you pass this build on")
    endif()
endfunction()

file(WRITE ${notices} "This copy of warmstart holds other people's software, under these terms.\n")
add_notice(xxHash ${XXHASH_INCLUDE_DIR}/xxhash.h
           "Compiled in. BSD, two clauses. https://github.com/Cyan4973/xxHash")

set(nvtx ${CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h)
if(WARMSTART_HAVE_CUDA AND EXISTS ${nvtx})
    add_notice(NVTX ${nvtx} "Compiled in. https://github.com/NVIDIA/NVTX" Apache-2.0)

    # Its terms differ between versions, and the header opens with them.
    file(READ ${nvtx} text)
    string(FIND "${text}" "*/" end)
    string(SUBSTRING "${text}" 0 ${end} text)
    file(APPEND ${notices} "\n${text}*/\n")
endif()

if(WARMSTART_HAVE_VULKAN)
    set(description "In libwarmstart_spirv.so. Apache 2.0. https://github.com/KhronosGroup")
    add_notice(SPIRV-Tools ${SPIRV-Tools_LIBRARY} "${description}/SPIRV-Tools" Apache-2.0)
    add_notice(SPIRV-Cross ${spirv-cross-c_LIBRARY} "${description}/SPIRV-Cross" Apache-2.0)
endif()

# The Debian package and the wheel leave out WARMSTART_WITHHELD, a path in the libraries' folder.
set(withheld)
if(WARMSTART_HAVE_WEBGPU)
    set(wgpu ${WARMSTART_WGPU_DIR}/include/wgpu.h)
    set(description "MIT or Apache 2.0. https://github.com/gfx-rs/wgpu-native")
    find_licences(files wgpu-native ${wgpu})
    if(files)
        add_notice(wgpu-native ${wgpu} "In warmstart-webgpu/. ${description}" Apache-2.0)
    else()
        set(withheld warmstart-webgpu/libwgpu_native${CMAKE_SHARED_LIBRARY_SUFFIX})
        append_notice("wgpu-native\n${description}
The build found no notices for it or for the Rust crates inside it, so packages
leave it out. If ${withheld} is here, do not pass it on.")
    endif()
endif()
set(WARMSTART_WITHHELD "${withheld}" CACHE INTERNAL "")

list(REMOVE_DUPLICATES common_licences)
foreach(licence IN LISTS common_licences)
    append_notice(${licence} ${common_folder}/${licence})
endforeach()
