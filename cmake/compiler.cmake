# Compiler settings for every target of ours. None of them reaches a program that links scull.
include_guard()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Paths below the root are hashed as relative ones, so presets share the objects that they compile
# with the same flags. That is why no back end adds a definition: see platform/build_config.h.in.
find_program(SCULL_CCACHE ccache)
if(SCULL_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${SCULL_CCACHE})
endif()

# Without -ffp-contract=off, the compiler may fuse a multiply and an add in one copy of a loop and
# not in another, and results would depend on how the work is cut up among threads.
set(scull_cxx_flags -O2 -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections
                    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-psabi)
if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  list(REMOVE_ITEM scull_cxx_flags -O2)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND scull_cxx_flags -Wno-restrict)  # false alarms in std::string (GCC bug 105329)
endif()
if(SCULL_WERROR)
  list(APPEND scull_cxx_flags -Werror)
endif()
if(SCULL_SANITIZE)
  list(APPEND scull_cxx_flags -Og -g1 -fno-omit-frame-pointer -fsanitize=${SCULL_SANITIZE}
                              -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${SCULL_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${scull_cxx_flags}>")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

# For the few sources whose loops are nearly all of a model's time. On Skylake, a jump that touches
# a 32-byte boundary keeps its loop out of the micro-op cache, which costs a tile about 5%.
include(CheckCXXCompilerFlag)
set(scull_tile_flags -falign-loops=32)
check_cxx_compiler_flag(-Wa,-mbranches-within-32B-boundaries SCULL_CAN_ALIGN_JUMPS)
if(SCULL_CAN_ALIGN_JUMPS)
  list(APPEND scull_tile_flags -Wa,-mbranches-within-32B-boundaries)
endif()
