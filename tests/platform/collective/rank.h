// For tests that run alone and on every rank of a job, on the CPU or a GPU.
#pragma once

#include <gmock/gmock.h>

#include "paddle/fluid/platform/collective/group.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

class RankTest : public testing::Test {
 protected:
  template <typename T>
  Tensor Put(const std::vector<T>& values) const {
    return Tensor::Borrow(values.data(), {std::ssize(values)}).CopyTo(context_, context_.place());
  }

  template <typename T>
  std::vector<T> Get(const Tensor& tensor) const {
    const Tensor host = tensor.CopyTo(context_, Place::Cpu());
    return {host.data<T>(), host.data<T>() + host.numel()};
  }

  template <typename Call>
  static void ExpectError(const Call& call, const std::string& words) {
    EXPECT_THAT(call, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  }

  collective::Group& world_ = collective::World();
  const int rank_ = world_.rank();
  const int size_ = world_.size();
#ifdef SCULL_TEST_GPU
  const GpuContext context_{world_.LocalGpu().index()};
#else
  const CpuContext context_{/*threads=*/1};
#endif
};

}  // namespace
}  // namespace scull::test
