// What each NAME_fuzz.cc defines. It is linked with libFuzzer (libfuzzer_entry.cc) or with a small
// driver that any compiler builds (driver.cc). See docs/limits.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/limits.h"

namespace scull::test::fuzz {

// Low, so that whatever is slow or large within them is a fault.
inline constexpr Limits kLimits = {
    .program_bytes = 1 << 20, .tensor_bytes = 1 << 20, .loop_iterations = 100};

// Valid inputs to start from.
std::vector<std::string> Seeds();

// It may return, or throw a scull::Error. Anything else is a finding.
void Try(std::string_view input);

}  // namespace scull::test::fuzz
