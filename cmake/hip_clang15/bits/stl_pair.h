// Shadows libstdc++'s header for HIP sources: see cmake/hip.cmake. In HIP mode, clang 15 crashes on
// the requires-clauses of std::pair, so this selects the equivalent pair of C++17.
#pragma once

#include <compare>
#include <concepts>

#pragma push_macro("__cpp_lib_concepts")
#undef __cpp_lib_concepts
#include_next <bits/stl_pair.h>
#pragma pop_macro("__cpp_lib_concepts")
