// A subcommand, and how its command line is read.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace scull::cli {

// A bad command line. It ends the program with status 2, and any other exception with 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  // The name of its one positional argument, if it takes one.
  std::string_view operand;
  // The gflags that it accepts.
  std::vector<std::string> flags;
  void (*execute)(const std::string& operand);
};

Command RunCommand();
Command BenchCommand();
Command InspectCommand();
Command TrainCommand();
Command QuantizeCommand();
Command InfoCommand();

// Sets the flags among `words` and returns the operand. gflags' own parser would accept the flags
// of every subcommand, and exit with the wrong status.
std::string ParseArguments(const Command& command, std::span<const std::string> words);

std::string Help(const Command& command);

}  // namespace scull::cli
