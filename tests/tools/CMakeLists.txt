cc_test(npz_test SRCS npz_test.cc DEPS npz model_writer PkgConfig::libzip GTest::gmock)

cc_test(command_test SRCS command_test.cc
        DEPS npz model_writer nlohmann_json::nlohmann_json GTest::gmock)
target_compile_definitions(command_test PRIVATE SCULL_COMMAND="$<TARGET_FILE:scull_command>")
add_dependencies(command_test scull_command)
file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
