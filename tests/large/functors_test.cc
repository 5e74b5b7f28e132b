#include <array>
#include <cmath>

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/math/cast.h"
#include "paddle/fluid/operators/math/concat_and_split.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/embedding.h"
#include "paddle/fluid/operators/math/fc.h"
#include "paddle/fluid/operators/math/gather.h"
#include "paddle/fluid/operators/math/layer_norm.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/math/sequence_padding.h"
#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "paddle/fluid/operators/math/softmax.h"
#include "paddle/fluid/operators/math/top_k.h"
#include "paddle/fluid/operators/math/transpose.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/harness/device.h"
#include "tests/large/large.h"

namespace scull::test {
namespace {

using namespace math;  // NOLINT(google-build-using-namespace)

// The input as many short rows, and as a few long ones of which the last starts at the mark.
constexpr int64_t kWidth = 64;
constexpr int64_t kRows = kCount / kWidth;
constexpr int64_t kLongRows = 129;
constexpr int64_t kLength = kCount / kLongRows;

constexpr double kRounding = 1e-5;

// The sum of f(x) over the short row that holds element i, and over its column of the long rows.
double OverRow(int64_t i, const std::function<double(double)>& f) {
  return Sum(kWidth, [&](int64_t j) { return f(Pattern(i - i % kWidth + j)); });
}
double OverColumn(int64_t i, const std::function<double(double)>& f) {
  return Sum(kLongRows, [&](int64_t row) { return f(Pattern(row * kLength + i % kLength)); });
}

double Exp(double x) { return std::exp(x); }

TEST_F(Functors, Activation) {
  Tensor y = Output({kCount});
  ActivationFunctor<CpuContext>{Activation::kRelu}(cpu_, Input({kCount}), &y);
  ExpectElements(y, [](int64_t i) { return std::max(Pattern(i), 0.0); });
}

TEST_F(Functors, Broadcasting) {
  Tensor y = Output({kRows, kWidth});
  AddFunctor<CpuContext>()(cpu_, Input(y.shape()), Patterned({kWidth}), &y);
  ExpectElements(y, [](int64_t i) { return Pattern(i) + Pattern(i % kWidth); });

  y = Output({kLongRows, kLength});
  AddFunctor<CpuContext>()(cpu_, Input({kLongRows, 1}), Input({kLength}), &y);
  ExpectElements(y, [](int64_t i) { return Pattern(i / kLength) + Pattern(i % kLength); });
}

TEST_F(Functors, Cast) {
  Tensor bytes = Tensor::Borrow(Output({kCount}).raw_data(), DataType::kInt8, {kCount});
  CastFunctor<CpuContext>{DataType::kInt8}(cpu_, Input({kCount}), &bytes);
  for (int64_t i = kCount - kPeriod; i < kCount; ++i) {
    ASSERT_EQ(bytes.data<int8_t>()[i], static_cast<int8_t>(Pattern(i))) << i;
  }
}

TEST_F(Functors, Softmax) {
  Tensor y = Output({kRows, kWidth});
  SoftmaxFunctor<CpuContext>()(cpu_, Input(y.shape()), &y);
  ExpectElements(
      y, [](int64_t i) { return Exp(Pattern(i)) / OverRow(i, Exp); }, kRounding);

  y = Output({kLongRows, kLength});
  SoftmaxFunctor<CpuContext>({.axis = 0})(cpu_, Input(y.shape()), &y);
  ExpectElements(
      y, [](int64_t i) { return Exp(Pattern(i)) / OverColumn(i, Exp); }, kRounding);
}

TEST_F(Functors, SoftmaxOfOneLine) {
  Tensor y = Output({kCount});
  SoftmaxFunctor<CpuContext>({.log = true})(cpu_, Input({kCount}), &y);
  const auto term = [](int64_t i) { return Exp(Pattern(i)); };
  constexpr int64_t kPeriods = kCount / kPeriod;
  const double total = kPeriods * Sum(kPeriod, term) + Sum(kCount % kPeriod, term);
  ExpectElements(
      y, [&](int64_t i) { return Pattern(i) - std::log(total); }, kRounding);
}

TEST_F(Functors, LayerNorm) {
  Tensor y = Output({kRows, kWidth});
  LayerNormFunctor<CpuContext>()(cpu_, Input(y.shape()), {}, &y);
  const auto want = [](int64_t i) {
    const double mean = OverRow(i, std::identity()) / kWidth;
    const double variance = OverRow(i, [&](double x) { return (x - mean) * (x - mean); }) / kWidth;
    return (Pattern(i) - mean) / std::sqrt(variance + LayerNormOptions().epsilon);
  };
  ExpectElements(y, want, kRounding);
}

TEST_F(Functors, Reduce) {
  Tensor y = Output({kRows});
  ReduceFunctor<CpuContext>({.axes = {1}})(cpu_, Input({kRows, kWidth}), &y);
  ExpectElements(y, [](int64_t row) { return OverRow(row * kWidth, std::identity()); });

  y = Output({kLength});
  ReduceFunctor<CpuContext>({.axes = {0}})(cpu_, Input({kLongRows, kLength}), &y);
  ExpectElements(y, [](int64_t column) { return OverColumn(column, std::identity()); });

  Plant(kMark + 5, 1000);
  Tensor all;
  ReduceFunctor<CpuContext>()(cpu_, Input({kCount}), &all);
  EXPECT_EQ(*all.data<float>(), Sum(kCount % kPeriod, Pattern) - Pattern(kMark + 5) + 1000);
  ReduceFunctor<CpuContext>({.kind = ReduceKind::kMax})(cpu_, Input({kCount}), &all);
  EXPECT_EQ(*all.data<float>(), 1000);
}

TEST_F(Functors, ArgMaxAndTopK) {
  const int64_t best[] = {kMark + 5, 7, kCount - 1};
  for (int i = 0; i < 3; ++i) Plant(best[i], static_cast<float>(9 - i));
  Tensor values, indices;
  ArgExtremeFunctor<CpuContext>()(cpu_, Input({kCount}), &indices);
  EXPECT_EQ(*indices.data<int64_t>(), best[0]);
  ArgExtremeFunctor<CpuContext>({.axis = 0})(cpu_, Input({kRows, kWidth}), &indices);
  for (const int64_t i : best) EXPECT_EQ(indices.data<int64_t>()[i % kWidth], i / kWidth);

  for (const int64_t k : {3, 100}) {  // by insertion, and by partition
    TopKFunctor<CpuContext>({k})(cpu_, Input({kCount}), &values, &indices);
    ExpectElements(indices.Slice(0, 3), [&](int64_t i) { return best[i]; });
    ExpectElements(values.Slice(0, 3), [](int64_t i) { return 9 - i; });
  }
}

TEST_F(Functors, Transpose) {
  Tensor y = Output({kWidth, kRows});
  TransposeFunctor<CpuContext>({{1, 0}})(cpu_, Input({kRows, kWidth}), &y);
  ExpectElements(y, [](int64_t i) { return Pattern(i % kRows * kWidth + i / kRows); });

  constexpr int64_t kCells = kLength / kWidth;
  y = Output({kCells, kLongRows, kWidth});
  TransposeFunctor<CpuContext>({{1, 0, 2}})(cpu_, Input({kLongRows, kCells, kWidth}), &y);
  ExpectElements(y, [](int64_t i) {
    const int64_t cell = i / kWidth;
    return Pattern(cell % kLongRows * kLength + cell / kLongRows * kWidth + i % kWidth);
  });
}

TEST_F(Functors, ConcatAndSplit) {
  const Tensor x = Input({kRows, kWidth});
  const Tensor left = x.Columns(0, 24), right = x.Columns(24, 40);
  Tensor y = Output(x.shape());
  ConcatFunctor<CpuContext>({.axis = 1})(cpu_, std::array{&right, &left}, &y);
  ExpectElements(y, [](int64_t i) { return Pattern(i - i % kWidth + (i + 24) % kWidth); });

  constexpr int64_t kCut = kMark + 3;
  Tensor head = Output({kCut}, kCount - kCut), tail = Output({kCount - kCut});
  SplitFunctor<CpuContext>()(cpu_, Input({kCount}), std::array{kCut, kCount - kCut},
                             std::array{&head, &tail});
  ExpectElements(head, Pattern);
  ExpectElements(tail, [](int64_t i) { return Pattern(kCut + i); });
}

TEST_F(Functors, GatherAndLookUp) {
  const Tensor far = TensorOf<int64_t>({3}, {kCount - 1, 3, kMark});
  const auto picked = [&](int64_t i) { return Pattern(far.data<int64_t>()[i]); };
  Tensor y;
  GatherFunctor<CpuContext>()(cpu_, Input({kCount}), far, &y);
  ExpectElements(y, picked);
  EmbeddingFunctor<CpuContext>()(cpu_, Input({kCount, 1}), far, &y);
  ExpectElements(y, picked);

  // These ids fit in 32 bits, and the offsets of their rows do not.
  Tensor ids(DataType::kInt32, {kRows});
  for (int32_t i = 0; int32_t & id : std::span(ids.data<int32_t>(), kRows)) id = kRows - ++i;
  const auto reversed = [](int64_t i) {
    return Pattern((kRows - 1 - i / kWidth) * kWidth + i % kWidth);
  };
  const Tensor table = Input({kRows, kWidth});
  y = Output(table.shape());
  GatherFunctor<CpuContext>()(cpu_, table, ids, &y);
  ExpectElements(y, reversed);
  y = Output(table.shape());
  EmbeddingFunctor<CpuContext>()(cpu_, table, ids, &y);
  ExpectElements(y, reversed);
}

TEST_F(Functors, LookUpGradient) {
  constexpr int64_t kFar = kMark / kWidth;
  Tensor dtable = Output({kRows, kWidth});
  EmbeddingGradFunctor<CpuContext>()(cpu_, Input(dtable.shape()),
                                     TensorOf<int64_t>({2}, {kFar, kFar}), Input({2, kWidth}),
                                     &dtable);
  ExpectElements(dtable, [](int64_t i) {
    return i / kWidth == kFar ? Pattern(i % kWidth) + Pattern(kWidth + i % kWidth) : 0;
  });
}

TEST_F(Functors, SequencePool) {
  // The first sequence ends past the mark.
  const auto pool = [&](SequencePoolType type, int64_t width, Tensor* index = nullptr) {
    const int64_t rows = kCount / width;
    Tensor y;
    SequencePoolFunctor<CpuContext>({type})(
        cpu_, Input({rows, width}).WithLod({{0, rows - 3, rows}}), &y, index);
    return y;
  };
  ExpectElements(pool(SequencePoolType::kLast, 1),
                 [](int64_t i) { return Pattern(i == 0 ? kCount - 4 : kCount - 1); });
  ExpectElements(pool(SequencePoolType::kSum, kWidth), [](int64_t i) {
    const int64_t first = i < kWidth ? i : kCount - 3 * kWidth + i % kWidth;
    return Sum(i < kWidth ? (kRows - 3) % kPeriod : 3,
               [&](int64_t row) { return Pattern(first + row * kWidth); });
  });

  Plant(kMark + 5, 9);
  Tensor index;
  EXPECT_EQ(pool(SequencePoolType::kMax, kWidth, &index).data<float>()[5], 9);
  EXPECT_EQ(index.data<int32_t>()[5], kMark / kWidth);
  ExpectError({"int32 index cannot count"}, [&] { pool(SequencePoolType::kMax, 1, &index); });
}

TEST_F(Functors, SequencePadding) {
  constexpr int64_t kPadded = 1024, kSteps = kPadded - 1, kSequences = kCount / kPadded;
  static_assert(kSequences * kSteps > kMark);
  std::vector<int64_t> offsets;
  for (int64_t i = 0; i <= kSequences; ++i) offsets.push_back(i * kSteps);
  const Lod lod(offsets);

  Tensor y = Output({kSequences, kPadded, 1});
  PaddingFunctor<CpuContext>({.padded_length = kPadded})(
      cpu_, Input({offsets.back(), 1}).WithLod(lod), nullptr, &y);
  ExpectElements(y, [](int64_t i) { return i % kPadded < kSteps ? Pattern(i - i / kPadded) : 0; });

  y = Output({offsets.back(), 1});
  UnpaddingFunctor<CpuContext>()(cpu_, Input({kSequences, kPadded, 1}), lod, &y);
  ExpectElements(y, [](int64_t i) { return Pattern(i + i / kSteps); });
}

TEST_F(Functors, ProductsOfManyRows) {
  constexpr int64_t kSide = 16;
  const Tensor x = Input({kCount / kSide, kSide});
  const Tensor weight = Patterned({kSide, kSide});
  const auto want = [](int64_t i) {
    const int64_t column = i % kSide;
    return Sum(kSide,
               [&](int64_t k) { return Pattern(i - column + k) * Pattern(k * kSide + column); });
  };
  Tensor y = Output(x.shape());
  FcFunctor<CpuContext>()(cpu_, x, weight, nullptr, &y);
  ExpectElements(y, want);
  y = Output(x.shape());
  GemmFunctor<CpuContext>()(cpu_, x, weight, &y);
  ExpectElements(y, want);
  y = Output({kLongRows, kLength / kSide, kSide});
  MatMulFunctor<CpuContext>()(cpu_, Input(y.shape()), weight, &y);
  ExpectElements(y, want);
}

TEST_F(Functors, ProductsOfLongRows) {
  const Tensor x = Input({kLongRows, kLength});
  for (const int64_t rows : {1, 2}) {  // OpenBLAS's gemv, and its gemm
    const Tensor weight = Patterned({rows, kLongRows});
    const auto want = [](int64_t i) {
      return Sum(kLongRows, [&](int64_t k) {
        return Pattern(i / kLength * kLongRows + k) * Pattern(k * kLength + i % kLength);
      });
    };
    Tensor y = Output({rows, kLength});
    GemmFunctor<CpuContext>()(cpu_, weight, x, &y);
    ExpectElements(y, want);
  }
}

}  // namespace
}  // namespace scull::test
