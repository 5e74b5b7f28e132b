cc_library(collective SRCS channel.cc group.cc plugins.cc DEPS device_context PRIVATE_DEPS dynload)

include(GNUInstallDirs)
file(RELATIVE_PATH plugins_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/scull)
set_property(SOURCE plugins.cc PROPERTY COMPILE_DEFINITIONS
             SCULL_PLUGINS_FROM_BIN="${plugins_from_bin}"
             SCULL_NCCL_NAME="$<IF:$<BOOL:${WITH_ROCM_PLATFORM}>,RCCL,NCCL>"
             SCULL_NCCL_PLUGIN="lib${SCULL_NCCL_PLUGIN}.so")

# The plug-ins belong to the top folder, because every target of this one is exported for linking.
cmake_language(DEFER DIRECTORY ${SCULL_ROOT}
               CALL include paddle/fluid/platform/collective/plugins/plugins.cmake)
