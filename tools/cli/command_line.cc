#include "tools/cli/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/printable.h"
#include "tools/cli/command.h"

namespace scull::cli {
namespace {

constexpr int kBadCommandLine = 2;

bool AsksForHelp(const std::string& word) { return word == "--help" || word == "-h"; }

void PrintOverview(std::span<const Command> commands) {
  fmt::print("Usage: scull COMMAND [MODEL] [FLAGS]\n\nCommands:\n");
  for (const Command& command : commands) fmt::print("  {:<9}{}\n", command.name, command.summary);
  fmt::print(
      "\nMODEL was saved by PaddlePaddle: a folder, a program file, or the NAME of NAME.pdmodel.\n"
      "'scull COMMAND --help' lists a command's flags.\n");
}

void Dispatch(std::span<const std::string> words) {
  const Command commands[] = {RunCommand(),   BenchCommand(),    InspectCommand(),
                              TrainCommand(), QuantizeCommand(), InfoCommand()};
  if (words.empty())
    throw UsageError("expected a command: run, bench, inspect, train, quantize or info");
  if (AsksForHelp(words[0]) || words[0] == "help") return PrintOverview(commands);
  if (words[0] == "--version") return fmt::print("scull {}\n", SCULL_VERSION);

  const Command* command = std::ranges::find(commands, words[0], &Command::name);
  if (command == std::end(commands)) {
    throw UsageError(fmt::format("unknown command '{}'", words[0]));
  }
  if (std::ranges::any_of(words, AsksForHelp)) return fmt::print("{}", Help(*command));
  command->execute(ParseArguments(*command, words.subspan(1)));
}

}  // namespace

int RunCommandLine(std::span<const std::string> words) {
  try {
    Dispatch(words);
    SCULL_ENFORCE(std::fflush(stdout) == 0, "cannot write to the standard output");
    return EXIT_SUCCESS;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "scull: %s (see --help)\n", Printable(error.what()).c_str());
    return kBadCommandLine;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "scull: %s\n", Printable(error.what()).c_str());
    return EXIT_FAILURE;
  }
}

}  // namespace scull::cli
