// The scull command, for its own program and for the Python package. See docs/command.md.
#pragma once

#include <span>
#include <string>

namespace scull::cli {

// `words` follow the program's name. Prints any error, and returns the exit status.
int RunCommandLine(std::span<const std::string> words);

}  // namespace scull::cli
