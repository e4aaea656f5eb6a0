# The Debian package: cpack --config BUILD/CPackConfig.cmake -B FOLDER
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warmstart maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A C library and a command that compile kernels at run time and cache them,
schedule work on streams and graphs, and evaluate logic circuits, on a GPU
or on the CPU. This package has the headers and the static library too.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PreparePackage.cmake)
set(CPACK_WARMSTART_WITHHELD "${WARMSTART_WITHHELD}")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# For dpkg to run ldconfig, and for other packages to find their dependency on this one.
set(control ${PROJECT_BINARY_DIR}/debian)
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT ${control}/shlibs
     CONTENT "libwarmstart ${PROJECT_VERSION_MAJOR} warmstart (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

# What the files link is found by dpkg-shlibdeps. These are run or loaded only when they are needed.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler, libvulkan1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "mesa-vulkan-drivers | vulkan-icd, zlib1g-dev, liblzma-dev, libzstd-dev, libgmp-dev")

include(CPack)
