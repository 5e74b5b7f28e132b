// Hands a target to libFuzzer. If SCULL_FUZZ_CORPUS names a folder, the seeds are written there.
#include <cstdlib>

#include "paddle/fluid/platform/enforce.h"
#include "tests/framework/io/files.h"
#include "tests/fuzz/fuzz_target.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const corpus = std::getenv("SCULL_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  for (int index = 0; const std::string& seed : scull::test::fuzz::Seeds()) {
    scull::test::WriteFile(fmt::format("{}/seed-{}", corpus, index++), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    scull::test::fuzz::Try({reinterpret_cast<const char*>(data), size});
  } catch (const scull::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
