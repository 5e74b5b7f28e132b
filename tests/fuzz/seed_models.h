// Small, valid models that between them use most kinds of operator.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/framework/io/program_encoder.h"

namespace scull::test::fuzz {

struct SeedModel {
  ProgramEncoder writer;
  std::map<std::string, Tensor, std::less<>> inputs;
};

std::vector<SeedModel> SeedModels();

}  // namespace scull::test::fuzz
