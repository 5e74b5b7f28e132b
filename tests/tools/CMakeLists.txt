cc_test(npz_test SRCS npz_test.cc DEPS npz program_encoder PkgConfig::libzip GTest::gmock)

cc_test(command_test SRCS command_test.cc
        DEPS npz program_encoder nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(command_test PRIVATE SCULL_COMMAND="$<TARGET_FILE:scull_command>")
add_dependencies(command_test scull_command)
