#include "paddle/fluid/operators/math/gather_tree.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::GatherTreeFunctor<Context>;

Array Reference(const Array& ids, const Array& parents) {
  Array out(ids.dtype, ids.shape);
  const int64_t sources = ids.shape[1];
  for (int64_t b = 0; b < sources; ++b) {
    for (int64_t j = 0; j < ids.shape[2]; ++j) {
      int64_t beam = j;
      for (int64_t t = ids.shape[0] - 1; t >= 0; --t) {
        out(t * sources + b, j) = ids(t * sources + b, beam);
        beam = static_cast<int64_t>(parents(t * sources + b, beam));
      }
    }
  }
  return out;
}

TEST(GatherTree, MatchesReference) {
  const Shape shapes[] = {{9, 3, 4}, {1, 2, 3}, {5, 7, 1}, {4, 60, 5}, {0, 2, 3}, {3, 0, 2}};
  Random random;
  for (const Shape& shape : shapes) {
    for (const DataType dtype : {DataType::kInt32, DataType::kInt64}) {
      const Array ids = random.Values(dtype, shape, 0, 1000);
      Array parents = random.Values(dtype, shape, 0, static_cast<double>(shape[2]));
      if (parents.size() > 0) parents[0] = -1;  // step 0 has no parents to follow
      const Array want = Reference(ids, parents);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want);
        Functor()(device.context(), device.Input(ids), device.Input(parents), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(GatherTree, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor ids = device.Input({DataType::kInt32, {2, 1, 2}});
    Tensor out;
    for (const double bad : {2.0, -1.0}) {
      const Tensor parents =
          device.Input({DataType::kInt32, {2, 1, 2}, std::vector<double>{0, 0, 1, bad}});
      device.ExpectError({fmt::format("parent {:.0f} at step 1", bad), "2 beams"},
                         [&] { Functor()(device.context(), ids, parents, &out); });
    }
    device.ExpectError({"parents must have shape [2, 1, 2]"},
                       [&] { Functor()(device.context(), ids, ids.Slice(0, 1), &out); });
  });
}

}  // namespace
}  // namespace scull::test
