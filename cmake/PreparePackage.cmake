# CPack runs this on the staged files, to leave them as Debian has them.
file(GLOB_RECURSE pages ${CPACK_TEMPORARY_DIRECTORY}/warmstart.1)
foreach(page ${pages})
    execute_process(COMMAND gzip -9 --no-name ${page} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

file(GLOB_RECURSE archives ${CPACK_TEMPORARY_DIRECTORY}/*.a)
foreach(archive ${archives})
    execute_process(COMMAND strip --strip-debug ${archive} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

if(CPACK_WARMSTART_WITHHELD)
    get_filename_component(name ${CPACK_WARMSTART_WITHHELD} NAME)
    file(GLOB_RECURSE withheld ${CPACK_TEMPORARY_DIRECTORY}/${name})
    file(REMOVE ${withheld})
endif()
