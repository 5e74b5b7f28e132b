// Counts every heap allocation of the process, on any thread, by standing in for glibc's functions.
#pragma once

#include <cstdint>

namespace scull::test {

int64_t Allocations();

}  // namespace scull::test
