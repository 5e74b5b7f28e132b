cc_library(npz SRCS npy.cc npz.cc DEPS atomic_save tensor PRIVATE_DEPS PkgConfig::libzip)

cc_library(command_line
           SRCS command_line.cc command.cc flags.cc run.cc bench.cc inspect.cc info.cc
                dot.cc made_up_inputs.cc profile_report.cc
           PRIVATE_DEPS inference optimize builtin_operators model_reader profiler dynload npz
                        gflags device_context_manager machine_peak nlohmann_json::nlohmann_json)

cc_binary(scull_command SRCS main.cc DEPS command_line)
set_target_properties(scull_command PROPERTIES OUTPUT_NAME scull)
if(SCULL_INSTALL)
  install(TARGETS scull_command COMPONENT command)
endif()
file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
