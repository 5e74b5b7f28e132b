// The reader of checkpoints. An input is given a valid checksum, so that its fields are reached.
#include "paddle/fluid/training/checkpoint.h"
#include "paddle/fluid/training/checksum.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"

namespace scull::test::fuzz {
namespace {

training::Trainee MakeTrainee() {
  return {
      .optimizer = "sgd",
      .tensors = {{"w", TensorOf<float>({2, 2}, {1, 2, 3, 4})}, {"b", TensorOf<double>({}, {5})}}};
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string path = Stage("seed", "");
  training::WriteCheckpoint(path, CpuContext(/*threads=*/1), MakeTrainee(), {.steps = 3});
  const std::string bytes = ReadFile(path);
  return {bytes.substr(0, bytes.size() - sizeof(uint64_t))};
}

void Try(std::string_view input) {
  training::Checksum checksum;
  checksum.Add(input.data(), input.size());
  const uint64_t sum = checksum.value();
  const std::string bytes =
      std::string(input).append(reinterpret_cast<const char*>(&sum), sizeof sum);
  const training::Trainee trainee = MakeTrainee();
  Tensor values[] = {trainee.tensors[0].tensor, trainee.tensors[1].tensor};
  training::ReadCheckpoint(Stage("checkpoint", bytes), trainee, values);
}

}  // namespace scull::test::fuzz
