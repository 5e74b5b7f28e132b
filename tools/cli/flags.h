// The flags that several subcommands share.
#pragma once

#include <gflags/gflags.h>

#include <string>
#include <vector>

#include "paddle/fluid/inference/model.h"

DECLARE_string(inputs);
DECLARE_string(outputs);
DECLARE_string(save);
DECLARE_bool(json);
DECLARE_string(device);

namespace scull::cli {

// A subcommand's own flags, then those behind ModelOptionsFromFlags.
std::vector<std::string> WithModelFlags(std::vector<std::string> flags);
// The same, and those that only a Model follows.
std::vector<std::string> WithInferenceFlags(std::vector<std::string> flags);

// Throws UsageError if one of them is malformed.
ModelOptions ModelOptionsFromFlags();

std::vector<std::string> SplitAtCommas(const std::string& list);

}  // namespace scull::cli
