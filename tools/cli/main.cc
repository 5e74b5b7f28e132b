#include <vector>

#include "tools/cli/command_line.h"

int main(int argc, char** argv) {
  return scull::cli::RunCommandLine(std::vector<std::string>(argv + 1, argv + argc));
}
