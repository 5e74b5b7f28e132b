// Outside a model, no limit bounds the other axes of an empty tensor. A functor that walked along
// one of them would not return from these calls.
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/matrix_bit_code.h"
#include "paddle/fluid/operators/math/padding.h"
#include "paddle/fluid/operators/math/pooling.h"
#include "paddle/fluid/operators/math/positions.h"
#include "paddle/fluid/operators/math/prelu.h"
#include "paddle/fluid/operators/math/quantize.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/math/sample_logits.h"
#include "paddle/fluid/operators/math/sequence_conv.h"
#include "paddle/fluid/operators/math/sequence_padding.h"
#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "paddle/fluid/operators/math/sequence_rows.h"
#include "paddle/fluid/operators/math/top_k.h"
#include "paddle/fluid/operators/math/tree_conv.h"
#include "paddle/fluid/operators/math/unpooling.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr int64_t kLong = int64_t{1} << 50;

class EmptyTensors : public testing::Test {
 protected:
  static Tensor Floats(const Shape& shape) { return {DataType::kFloat32, shape}; }
  static Tensor Ints(const Shape& shape) { return {DataType::kInt32, shape}; }
  static Tensor Longs(const Shape& shape) { return {DataType::kInt64, shape}; }

  const CpuContext cpu_{1};
  const Tensor tall_ = Floats({kLong, 0});
  Tensor out_;
  Tensor second_;
};

TEST_F(EmptyTensors, MathFunction) {
  math::ColwiseSumFunctor<CpuContext>()(cpu_, tall_, &out_);
  math::RowwiseAddFunctor<CpuContext>()(cpu_, tall_, Floats({0}), &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, MatrixBitCode) {
  const math::MatrixBitCodeFunctor<CpuContext> code(
      math::CustomCodeTable(Longs({kLong, 0}), Longs({kLong, 0})));
  out_ = Floats({kLong, 0});
  code.Mul(cpu_, Floats({3, 0}), tall_, &out_);
  code.MulGradError(cpu_, tall_, Floats({3, 0}), &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, Padding) {
  const math::PadOptions options = {{1, 0}, {1, 0}, math::PadMode::kEdge};
  math::PadFunctor<CpuContext>{options}(cpu_, tall_, &second_);
  math::PadGradFunctor<CpuContext>{options}(cpu_, second_, &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, Pooling) {
  math::PoolFunctor<CpuContext>({.kernel = {2}})(cpu_, Floats({kLong, 0, 3}), &out_);
  EXPECT_EQ(out_.shape(), Shape({kLong, 0, 2}));
}

TEST_F(EmptyTensors, Positions) {
  math::CumsumFunctor<CpuContext>({.axis = 1})(cpu_, tall_, &out_);
  math::TriangleFunctor<CpuContext>()(cpu_, tall_, &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, Prelu) {
  math::PreluGradFunctor<CpuContext>({math::PreluMode::kChannel})(cpu_, tall_, Floats({0}), tall_,
                                                                  &out_, &second_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, Quantize) {
  math::QuantizeFunctor<CpuContext>()(cpu_, tall_, &out_, &second_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, Reduce) {
  for (const math::ReduceKind kind : {math::ReduceKind::kSum, math::ReduceKind::kProduct}) {
    math::ReduceFunctor<CpuContext>({.kind = kind})(cpu_, tall_, &out_);
    EXPECT_EQ(*out_.data<float>(), kind == math::ReduceKind::kSum ? 0 : 1);
  }
}

TEST_F(EmptyTensors, SampleLogits) {
  math::SampleLogitsGradFunctor<CpuContext>()(cpu_, tall_, Longs({kLong, 0}), tall_, &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, SequenceConv) {
  const Tensor x = tall_.WithLod({{0, kLong}});
  math::SequenceConvFunctor<CpuContext>({.length = 1})(cpu_, x, Floats({0, 0}), nullptr, &out_);
  math::SequenceConvGradFunctor<CpuContext>({.length = 1})(cpu_, x, Floats({0, 0}), nullptr, tall_,
                                                           {&out_, &second_});
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, SequencePadding) {
  math::PaddingFunctor<CpuContext>()(cpu_, tall_.WithLod({{0, kLong}}), nullptr, &out_);
  EXPECT_EQ(out_.shape(), Shape({1, kLong, 0}));
}

TEST_F(EmptyTensors, LookupPool) {
  math::LookupPoolFunctor<CpuContext>()(cpu_, Floats({3, 0}), Longs({0, kLong}).WithLod({{0, 0}}),
                                        &out_);
  EXPECT_EQ(out_.shape(), Shape({1, kLong, 0}));
}

TEST_F(EmptyTensors, SequenceExpand) {
  math::SequenceExpandFunctor<CpuContext>()(cpu_, tall_, {{0}}, &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, SequenceExpandGrad) {
  const Tensor x = Floats({0, 2}).WithLod({{0, 0}});
  math::SequenceExpandGradFunctor<CpuContext>()(cpu_, x, {{0, kLong}}, Floats({0, 2}), &out_);
  EXPECT_EQ(out_.shape(), x.shape());
}

TEST_F(EmptyTensors, TopK) {
  math::TopKGradFunctor<CpuContext>()(cpu_, tall_, Longs({kLong, 0}), tall_, &out_);
  EXPECT_EQ(out_.shape(), tall_.shape());
}

TEST_F(EmptyTensors, TreeConv) {
  const Tensor x = Floats({kLong, 0, 0});
  math::TreeConvFunctor<CpuContext>()(cpu_, x, Ints({kLong, 0, 2}), Floats({0, 3, 1, 1}), &out_);
  EXPECT_EQ(out_.shape(), Shape({kLong, 0, 1, 1}));
}

TEST_F(EmptyTensors, Unpooling) {
  const Tensor index = Ints({kLong, 1, 0});
  math::UnpoolFunctor<CpuContext>()(cpu_, Floats(index.shape()), index, {0}, &second_);
  math::UnpoolGradFunctor<CpuContext>()(cpu_, index, second_, &out_);
  EXPECT_EQ(out_.shape(), index.shape());
}

}  // namespace
}  // namespace scull::test
