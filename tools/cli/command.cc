#include "tools/cli/command.h"

#include <fmt/core.h>
#include <gflags/gflags.h>

#include <algorithm>

namespace scull::cli {
namespace {

gflags::CommandLineFlagInfo FlagInfo(const std::string& name) {
  return gflags::GetCommandLineFlagInfoOrDie(name.c_str());
}

// Takes --name=value, --name value, or a boolean's --name off the front of `words`.
void ParseFlag(const Command& command, std::span<const std::string>& words) {
  const std::string& word = words.front();
  words = words.subspan(1);
  const size_t equals = word.find('=');
  const std::string spelled = word.substr(0, equals);
  const std::string name = spelled.substr(spelled.starts_with("--") ? 2 : 1);
  if (std::ranges::find(command.flags, name) == command.flags.end()) {
    throw UsageError(fmt::format("{} has no flag {}", command.name, spelled));
  }

  std::string value;
  if (equals != std::string::npos) {
    value = word.substr(equals + 1);
  } else if (FlagInfo(name).type == "bool") {
    value = "true";
  } else if (!words.empty() && !words.front().starts_with("--")) {
    value = words.front();
    words = words.subspan(1);
  } else {
    throw UsageError(fmt::format("--{} needs a value", name));
  }
  if (gflags::SetCommandLineOption(name.c_str(), value.c_str()).empty()) {
    throw UsageError(
        fmt::format("--{} cannot be '{}': it is {}", name, value, FlagInfo(name).description));
  }
}

}  // namespace

std::string ParseArguments(const Command& command, std::span<const std::string> words) {
  std::vector<std::string> operands;
  while (!words.empty()) {
    if (words.front().starts_with('-')) {
      ParseFlag(command, words);
    } else {
      operands.push_back(words.front());
      words = words.subspan(1);
    }
  }
  const size_t expected = command.operand.empty() ? 0 : 1;
  if (operands.size() < expected) {
    throw UsageError(fmt::format("{} needs a {}", command.name, command.operand));
  }
  if (operands.size() > expected) {
    throw UsageError(fmt::format("unexpected argument '{}'", operands[expected]));
  }
  return operands.empty() ? "" : operands[0];
}

std::string Help(const Command& command) {
  std::string text =
      fmt::format("Usage: scull {}{}{} [FLAGS]\n\n{}.\n\nFlags:\n", command.name,
                  command.operand.empty() ? "" : " ", command.operand, command.summary);
  for (const std::string& name : command.flags) {
    const gflags::CommandLineFlagInfo flag = FlagInfo(name);
    // gflags gives a double 17 digits. One that has no default is NaN.
    const std::string value = flag.type == "double"
                                  ? fmt::format("{}", std::stod(flag.default_value))
                                  : flag.default_value;
    const bool plain = value.empty() || value == "false" || value == "nan";
    text += fmt::format("  --{:<18}{}{}\n", name, flag.description,
                        plain ? "" : fmt::format(" (default {})", value));
  }
  return text;
}

}  // namespace scull::cli
