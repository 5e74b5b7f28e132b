// The reader of ProgramDesc.
#include "paddle/fluid/framework/io/model_reader.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/seed_models.h"

namespace scull::test::fuzz {

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const SeedModel& model : SeedModels()) seeds.push_back(model.writer.Program());
  return WithExtraFiles(seeds, {".pdmodel", "__model__"});
}

void Try(std::string_view input) { CountUses(ReadModel(Stage("__model__", input), kLimits)); }

}  // namespace scull::test::fuzz
