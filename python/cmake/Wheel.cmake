# What a wheel holds beside the Python sources.
set(origin $ORIGIN)
if(APPLE)
    set(origin @loader_path)
endif()
set_target_properties(warmstart_python PROPERTIES INSTALL_RPATH ${origin}/${library_folder})
install(TARGETS warmstart_python DESTINATION warmstart)

# The library installs itself, so that its back ends' files come along, and the wheel takes what is
# needed to run. A wheel has no links, so the library goes by the one name that the loader asks for.
install(CODE "
    set(library_build [[${library_build}]])
    set(stage [[${CMAKE_CURRENT_BINARY_DIR}/stage]])
    set(withheld [[${withheld}]])
    set(folder [[${library_folder}]])")
install(CODE [[
    file(REMOVE_RECURSE "${stage}")
    execute_process(COMMAND "${CMAKE_COMMAND}" --install "${library_build}" --prefix "${stage}" --strip
                    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    if(withheld)
        file(REMOVE "${stage}/${folder}/${withheld}")
    endif()

    set(package "${CMAKE_INSTALL_PREFIX}/warmstart")
    file(GLOB back_ends "${stage}/${folder}/*warmstart[-_]*")
    file(INSTALL ${back_ends} DESTINATION "${package}/${folder}" USE_SOURCE_PERMISSIONS)
    file(INSTALL "${stage}/bin" DESTINATION "${package}" USE_SOURCE_PERMISSIONS)

    file(GLOB links "${stage}/${folder}/libwarmstart.*")
    list(FILTER links INCLUDE REGEX "/libwarmstart(\\.so\\.[0-9]+|\\.[0-9]+\\.dylib)$")
    get_filename_component(name "${links}" NAME)
    get_filename_component(library "${links}" REALPATH)
    file(INSTALL "${library}" DESTINATION "${package}/${folder}" RENAME "${name}"
         USE_SOURCE_PERMISSIONS)]])

set(WARMSTART_LICENCES "" CACHE PATH "A folder of the licences of the libraries that are carried")
set(licences ${SKBUILD_METADATA_DIR}/licenses)
install(FILES NOTICE.md DESTINATION ${licences})
install(FILES ${library_build}/copyright DESTINATION ${licences} RENAME built-in.txt)
if(WARMSTART_LICENCES)
    install(DIRECTORY ${WARMSTART_LICENCES}/ DESTINATION ${licences})
endif()
