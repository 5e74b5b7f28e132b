#include "paddle/fluid/operators/math/ctc_align.h"

#include "tests/harness/device.h"
#include "tests/operators/math/loss_reference.h"

namespace scull::test {
namespace {

using Align = math::CtcAlignFunctor<Context>;

// Takes each sequence alone.
Array Reference(const math::CtcAlignOptions& options, const Array& ids) {
  std::vector<double> kept;
  std::vector<int64_t> lengths(ids.lod.back().size() - 1);
  for (int64_t i = 0; i < std::ssize(lengths); ++i) {
    std::vector<double> path = SequenceAlone(ids, i).values;
    if (options.merge_repeated) path.erase(std::unique(path.begin(), path.end()), path.end());
    std::erase(path, static_cast<double>(options.blank));
    kept.insert(kept.end(), path.begin(), path.end());
    lengths[i] = std::ssize(path);
  }
  return {ids.dtype, {std::ssize(kept), 1}, kept, LodOfLengths(lengths)};
}

void Check(const math::CtcAlignOptions& options, const Array& ids) {
  const Array want = Reference(options, ids);
  const auto pad = [&](const Array& ragged, double padding) {
    Array padded = PadSequences(ragged, ids.size(), padding);
    padded.shape = padded.shape.Slice(0, 2);
    return padded;
  };
  const Array want_padded = pad(want, static_cast<double>(options.padding_value));
  const Array want_length(ids.dtype, {want_padded.shape[0], 1}, LengthsOf(want).values);
  OnEveryDevice([&](Device& device) {
    Tensor ragged = device.Output(want);
    Align{options}(device.context(), device.Input(ids), nullptr, &ragged);
    device.Expect(ragged, want);
    const Tensor length = device.Input(LengthsOf(ids));
    Tensor padded = device.Output(want_padded);
    Tensor out_length = device.Output(want_length);
    Align{options}(device.context(), device.Input(pad(ids, 2)), &length, &padded, &out_length);
    device.Expect(padded, want_padded);
    device.Expect(out_length, want_length);
  });
}

TEST(CtcAlign, MatchesReference) {
  for (const DataType dtype : {DataType::kInt32, DataType::kInt64}) {
    for (const bool merge : {false, true}) {
      Check({.blank = 1, .merge_repeated = merge, .padding_value = 9},
            Random().Ragged(dtype, {0, 1, 1, 150, 0, 64, 5, 0}, 1, 0, 3));
    }
  }
}

TEST(CtcAlign, MayKeepNothing) {
  Check({}, {DataType::kInt64, {3, 1}, Lod{{0, 2, 3}}});
  Check({}, {DataType::kInt64, {0, 1}, Lod{{0, 0, 0}}});
  Check({}, {DataType::kInt64, {0, 1}, Lod{{0}}});
}

TEST(CtcAlign, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor ids = device.Input({DataType::kInt32, {2, 1}});
    const Tensor length = device.Input({DataType::kInt32, {2}, {1, 2}});
    Tensor out;
    device.ExpectError({"ids must"}, [&] { Align()(device.context(), ids, nullptr, &out); });
    device.ExpectError({"length must"}, [&] { Align()(device.context(), ids, &length, &out); });
  });
}

}  // namespace
}  // namespace scull::test
