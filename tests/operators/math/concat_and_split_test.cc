#include "paddle/fluid/operators/math/concat_and_split.h"

#include <array>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Concat = math::ConcatFunctor<Context>;
using Split = math::SplitFunctor<Context>;

Array Reference(const std::vector<Array>& parts, int axis) {
  Shape shape = parts[0].shape;
  shape[axis] = 0;
  for (const Array& part : parts) shape[axis] += part.shape[axis];
  std::vector<double> values;
  for (int64_t row = 0; row < shape.Product(0, axis); ++row) {
    for (const Array& part : parts) {
      const int64_t width = part.shape.Product(axis, shape.rank());
      for (int64_t j = 0; j < width; ++j) values.push_back(part[row * width + j]);
    }
  }
  return {parts[0].dtype, shape, values};
}

Tensor Join(Device& device, const std::vector<Array>& parts, int axis, Tensor out = {},
            int64_t gap = 0) {
  std::vector<Tensor> tensors;
  std::vector<const Tensor*> pointers;
  tensors.reserve(parts.size());
  pointers.reserve(parts.size());
  for (const Array& part : parts)
    pointers.push_back(&tensors.emplace_back(device.Input(part, gap)));
  Concat({.axis = axis})(device.context(), pointers, &out);
  return out;
}

TEST(ConcatAndSplit, MatchTheReferenceAndUndoEachOther) {
  struct Case {
    DataType dtype;
    Shape shape;  // but for the axis
    int axis;
    std::vector<int64_t> sections;
    int64_t gap = 0;
  };
  std::vector<int64_t> many(150);
  for (size_t i = 0; i < many.size(); ++i) many[i] = static_cast<int64_t>(i % 5);
  const Case cases[] = {
      {DataType::kFloat32, {0, 3}, 0, {2, 4, 1}},
      {DataType::kFloat32, {37, 0}, -1, {128, 64}, 4},
      {DataType::kFloat32, {700, 0}, 1, {1, 2, 0, 3, 4}, 1},
      {DataType::kFloat64, {2, 0, 4, 5}, 1, {3, 8}},
      {DataType::kInt64, {3, 0}, 1, {2500, 1, 1700}},
      {DataType::kFloat16, {2, 3, 0}, 2, {7, 1}},
      {DataType::kInt8, {0}, 0, {33}},
      {DataType::kInt32, {2, 0}, 1, many},
      {DataType::kFloat32, {0, 0}, 1, {2, 3}},
      {DataType::kFloat32, {2, 0}, 1, {0, 0}},
  };
  Random random;
  for (const Case& c : cases) {
    const int axis = c.axis < 0 ? c.axis + c.shape.rank() : c.axis;
    std::vector<Array> parts;
    for (Shape shape = c.shape; const int64_t section : c.sections) {
      shape[axis] = section;
      parts.push_back(random.Values(c.dtype, shape, -100, 100));
    }
    const Array whole = Reference(parts, axis);
    OnEveryDevice([&](Device& device) {
      const Tensor joined = Join(device, parts, c.axis, device.Output(whole, c.gap), c.gap);
      device.Expect(joined, whole);

      std::vector<Tensor> pieces;
      std::vector<Tensor*> pointers;
      pieces.reserve(parts.size());
      pointers.reserve(parts.size());
      for (const Array& part : parts) {
        pointers.push_back(&pieces.emplace_back(device.Output(part, c.gap)));
      }
      Split({.axis = c.axis})(device.context(), joined, c.sections, pointers);
      for (size_t i = 0; i < parts.size(); ++i) device.Expect(pieces[i], parts[i]);
    });
  }
}

TEST(ConcatAndSplit, SplitIsTheGradientAndSkipsNullParts) {
  Random random;
  std::vector<Array> parts = {random.Values(DataType::kFloat64, {2, 3, 2}),
                              random.Values(DataType::kFloat64, {2, 1, 2})};
  const Array dout = random.Values(DataType::kFloat64, {2, 4, 2});
  const Array want = NumericGradient(parts[1], [&] { return Dot(Reference(parts, 1), dout); });
  OnEveryDevice([&](Device& device) {
    Tensor second;
    Split({.axis = 1})(device.context(), device.Input(dout), std::array<int64_t, 2>{3, 1},
                       std::array<Tensor*, 2>{nullptr, &second});
    device.Expect(second, want, kGradientBound);
  });
}

TEST(ConcatAndSplit, CarrySequences) {
  const Array a(DataType::kFloat32, {3, 2}, Lod{{0, 2}, {0, 1, 3}});
  const Array b(DataType::kFloat32, {4, 2}, Lod{{0, 1, 3}, {0, 0, 3, 4}});
  const Array plain(DataType::kFloat32, {3, 2});
  OnEveryDevice([&](Device& device) {
    EXPECT_EQ(Join(device, {a, b}, 0).lod(), (Lod{{0, 2, 3, 5}, {0, 1, 3, 3, 6, 7}}));
    EXPECT_TRUE(Join(device, {a, plain}, 0).lod().empty());
    EXPECT_EQ(Join(device, {a, plain}, 1).lod(), a.lod);
    device.ExpectError({"LoD levels, got 2 and 1"}, [&] {
      Join(device, {a, Array(DataType::kFloat32, {1, 2}, Lod{{0, 1}})}, 0);
    });
    Tensor part;
    Split({.axis = 1})(device.context(), device.Input(a), std::array<int64_t, 1>{2},
                       std::array{&part});
    EXPECT_EQ(part.lod(), a.lod);
  });
}

TEST(ConcatAndSplit, RejectBadArguments) {
  const Array x(DataType::kFloat32, {2, 3});
  OnEveryDevice([&](Device& device) {
    device.ExpectError({"at least one part"}, [&] { Join(device, {}, 0); });
    device.ExpectError({"axis must be from -2 to 1"}, [&] { Join(device, {x}, 2); });
    device.ExpectError({"shape [-1, 3], got float32[2, 4]"}, [&] {
      Join(device, {x, Array(DataType::kFloat32, {2, 4})}, 0);
    });
    device.ExpectError({"must be float32, got int32"}, [&] {
      Join(device, {x, Array(DataType::kInt32, {2, 3})}, 0);
    });

    const Tensor input = device.Input(x);
    Tensor out = input.CopyTo(device.context(), input.place());
    std::vector<const Tensor*> long_list(40, &input);
    long_list.push_back(&out);
    device.ExpectError({"not overlap out"}, [&] { Concat()(device.context(), long_list, &out); });
    for (const auto& sections : {std::array<int64_t, 2>{1, 1}, {4, -1}, {4, 0}}) {
      device.ExpectError({"add up to 3"}, [&] {
        Split({.axis = 1})(device.context(), input, sections, std::array<Tensor*, 2>{});
      });
    }
  });
}

}  // namespace
}  // namespace scull::test
