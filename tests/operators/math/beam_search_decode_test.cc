#include "paddle/fluid/operators/math/beam_search_decode.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr int64_t kEnd = 1;

// Two sources. The first ends after step 1; the second has one hypothesis that ends early.
struct Steps {
  int64_t ids[9] = {0, 0, /**/ kEnd, kEnd, 7, 8, /**/ kEnd, 5, 6};
  float scores[9] = {0, 0, /**/ -1, -3, -2, -4, /**/ -3, NAN, -2.5};
  Lod lods[3] = {{{0, 1, 2}, {0, 1, 2}}, {{0, 1, 2}, {0, 1, 4}}, {{0, 1, 4}, {0, 0, 1, 3, 3}}};

  template <typename T>
  std::vector<Tensor> Of(const T* values) const {
    std::vector<Tensor> steps;
    for (const Lod& lod : lods) {
      steps.push_back(Tensor::Borrow(values, {lod.back().back(), 1}).WithLod(lod));
      values += steps.back().numel();
    }
    return steps;
  }
};

TEST(BeamSearchDecode, FollowsParentsAndSortsByTheLastScore) {
  const Steps steps;
  const Lod lod = {{0, 1, 4}, {0, 2, 5, 7, 10}};
  OnEveryDevice([&](Device& device) {
    Tensor ids;
    Tensor scores;
    math::BeamSearchDecode(device.context(), steps.Of(steps.ids), steps.Of(steps.scores), kEnd,
                           &ids, &scores);
    device.Expect(ids, {DataType::kInt64, {10}, {0, kEnd, 0, 7, 6, 0, kEnd, 0, 7, 5}, lod});
    device.Expect(scores, {DataType::kFloat32, {10}, {0, -1, 0, -2, -2.5, 0, -3, 0, -2, NAN}, lod});
  });
}

TEST(BeamSearchDecode, RejectsStepsThatDoNotChain) {
  Steps steps;
  steps.lods[2] = {{0, 1, 5}, {0, 0, 1, 2, 2, 3}};
  OnEveryDevice([&](Device& device) {
    Tensor ids;
    Tensor scores;
    device.ExpectError({"a prefix for each row of the step before"}, [&] {
      math::BeamSearchDecode(device.context(), steps.Of(steps.ids), steps.Of(steps.scores), kEnd,
                             &ids, &scores);
    });
    device.ExpectError({"one or more steps"}, [&] {
      math::BeamSearchDecode(device.context(), {}, {}, kEnd, &ids, &scores);
    });
  });
}

}  // namespace
}  // namespace scull::test
