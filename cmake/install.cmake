# The install component `development`: the libraries, the public headers and the CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Folders of our own, since others have a libblas.a and a paddle/fluid too.
set(scull_library_dir ${CMAKE_INSTALL_LIBDIR}/scull)
set(scull_include_dir ${CMAKE_INSTALL_INCLUDEDIR}/scull)
set(scull_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/scull)

# The libraries are static, so the internal ones must be installed with those that use them.
function(scull_install_libraries folder)
  get_directory_property(libraries DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  if(libraries)
    install(TARGETS ${libraries} EXPORT scull
            ARCHIVE DESTINATION ${scull_library_dir} COMPONENT development
            INCLUDES DESTINATION ${scull_include_dir})
  endif()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    scull_install_libraries(${child})
  endforeach()
endfunction()
scull_install_libraries(${SCULL_ROOT}/paddle/fluid)

install(CODE "include([[${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake]])
              scull_install_public_headers([[${SCULL_ROOT}]] [[${scull_include_dir}]])"
        COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/paddle/fluid/platform/build_config.h
        DESTINATION ${scull_include_dir}/paddle/fluid/platform COMPONENT development)

set(scull_back_end none)
if(WITH_GPU)
  set(scull_back_end cuda)
elseif(WITH_ROCM_PLATFORM)
  set(scull_back_end hip)
elseif(WITH_GPU_EMULATION)
  set(scull_back_end emulator)
endif()

# Not the top of the build tree, where find_package would take these files for a whole package.
set(scull_staging ${PROJECT_BINARY_DIR}/package)
configure_file(${CMAKE_CURRENT_LIST_DIR}/scull-config.cmake.in ${scull_staging}/scull-config.cmake
               @ONLY)
# Every release keeps the interface of the earlier ones: see docs/promises.md.
write_basic_package_version_file(${scull_staging}/scull-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${scull_staging}/scull-config.cmake ${scull_staging}/scull-config-version.cmake
        DESTINATION ${scull_package_dir} COMPONENT development)
install(EXPORT scull NAMESPACE scull:: FILE scull-targets.cmake DESTINATION ${scull_package_dir}
        COMPONENT development)
install(FILES ${SCULL_ROOT}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT development)
