cc_library(npz
           SRCS npy.cc npz.cc
           DEPS atomic_save tensor
           PRIVATE_DEPS foreign_files PkgConfig::libzip)

cc_library(command_line
           SRCS bench.cc command.cc command_line.cc dot.cc flags.cc info.cc inputs.cc inspect.cc
                made_up_inputs.cc profile_report.cc quantize.cc run.cc train.cc train_flags.cc
                train_progress.cc writable.cc
           PRIVATE_DEPS builtin_operators cast collective device_context_manager dynload gflags
                        inference machine_peak model_reader npz optimize profiler training
                        nlohmann_json::nlohmann_json)

cc_binary(scull_command SRCS main.cc DEPS command_line)
set_target_properties(scull_command PROPERTIES OUTPUT_NAME scull)
if(SCULL_INSTALL)
  install(TARGETS scull_command COMPONENT command)
endif()
