#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;
using Attributes = ProgramEncoder::AttributeMap;

// An image model on one input.
class Network : public Sketch {
 public:
  explicit Network(const Shape& shape) : x(Input(shape)) {}

  // Small enough that results stay near 1.
  std::string Parameter(const Shape& shape, float offset = 0) {
    Tensor values = Values(shape);
    for (int64_t i = 0; i < values.numel(); ++i) {
      values.data<float>()[i] = values.data<float>()[i] / 4 + offset;
    }
    return Sketch::Parameter(values);
  }
  std::string Binary(const std::string& type, const std::string& a, const std::string& b,
                     int64_t axis = -1) {
    return Sketch::Binary("elementwise_" + type, a, b, {{"axis", axis}});
  }
  std::string Conv(const std::string& image, const std::string& filter,
                   const Attributes& attributes = {}) {
    return Op("conv2d", {{"Input", {image}}, {"Filter", {filter}}}, attributes, "Output");
  }
  std::string Pointwise(const std::string& image, int64_t outs, int64_t ins) {
    return Conv(image, Parameter({outs, ins, 1, 1}));
  }
  std::string Norm(const std::string& image, int64_t channels, const std::string& layout = "NCHW") {
    return Op("batch_norm",
              {{"X", {image}},
               {"Scale", {Parameter({channels}, 1)}},
               {"Bias", {Parameter({channels})}},
               {"Mean", {Parameter({channels})}},
               {"Variance", {Parameter({channels}, 1)}}},
              {{"is_test", true}, {"data_layout", layout}}, "Y");
  }
  std::string Mean(const std::string& image) {
    return Unary("pool2d", image,
                 {{"pooling_type", std::string("avg")}, {"ksize", Ints{1, 1}}, {"adaptive", true}});
  }
  std::string Upsample(const std::string& image, double factor) {
    return Unary("nearest_interp_v2", image,
                 {{"scale", std::vector{factor, factor}}, {"align_corners", false}});
  }

  const std::string x;
};

const Attributes kPadded = {{"paddings", Ints{1, 1}}};

TEST(ConvPasses, FuseAnInvertedResidualBlock) {
  Network net({2, 3, 9, 11});
  const auto stem =
      net.Unary("hard_swish", net.Norm(net.Conv(net.x, net.Parameter({8, 3, 3, 3})), 8));
  const auto wide = net.Norm(net.Pointwise(stem, 20, 8), 20);
  const auto mixed = net.Conv(net.Unary("relu", wide), net.Parameter({20, 1, 3, 3}),
                              {{"paddings", Ints{1, 1}}, {"groups", int64_t{20}}});
  const auto narrow = net.Norm(net.Pointwise(net.Unary("relu6", mixed), 8, 20), 8);
  const auto out = net.Unary("relu", net.Binary("add", stem, narrow));
  EXPECT_EQ(net.Optimize({out}), "conv_chain conv_chain transpose2");
  EXPECT_EQ(net.Optimize({out, wide}),
            "conv_chain conv_chain transpose2 relu conv_chain transpose2");
  for (const char* pass : {"channels_last", "fuse_conv_epilogue", "fuse_conv_chain"}) {
    EXPECT_NE(net.Optimize({out}, {pass}), net.Optimize({out})) << pass;
  }
}

TEST(ConvPasses, FoldAffineStepsAndEachNonlinearity) {
  for (const char* type :
       {"relu", "relu6", "hard_swish", "hard_sigmoid", "leaky_relu", "sigmoid", "swish", "prelu"}) {
    Network net({1, 3, 6, 7});
    auto y =
        net.Binary("add", net.Conv(net.x, net.Parameter({5, 3, 3, 3}, 0.5)), net.Parameter({5}), 1);
    y = net.Binary("mul", net.Parameter({1, 5, 1, 1}, 1), y);
    y = type == std::string("prelu") ? net.Op(type, {{"X", {y}}, {"Alpha", {net.Parameter({5})}}},
                                              {{"mode", std::string("channel")}})
                                     : net.Unary(type, y);
    y = net.Binary("add", net.Binary("mul", y, net.Parameter({1})), net.Parameter({1}));
    y = net.Unary("scale", y, {{"scale", 3.0}, {"bias", 1.0}, {"bias_after_scale", false}});
    EXPECT_EQ(net.Optimize({y}), "conv_chain transpose2") << type;
    EXPECT_EQ(net.Optimize({net.Unary("relu", y)}), "conv_chain relu transpose2") << type;
    EXPECT_EQ(net.Optimize({net.Norm(y, 5)}), "conv_chain batch_norm transpose2") << type;
  }
}

TEST(ConvPasses, LeaveAnAddendThatVariesAcrossTheImage) {
  Network net({1, 3, 5, 5});
  const auto y = net.Conv(net.x, net.Parameter({5, 3, 3, 3}), kPadded);
  EXPECT_EQ(net.Optimize({net.Binary("add", y, net.Parameter({5}))}),
            "conv_chain transpose2 elementwise_add");
}

TEST(ConvPasses, LeaveASharedFilterAsItWas) {
  Network net({1, 8, 13, 13});
  const auto filter = net.Parameter({8, 8, 3, 3});
  const auto y = net.Conv(net.Norm(net.Conv(net.x, filter, kPadded), 8), filter);
  EXPECT_EQ(net.Optimize({y, filter}), "transpose2 conv_chain transpose2");
}

TEST(ConvPasses, BroadcastWhatIsNotKnownToBeAResidual) {
  Network net({2, 3, 3, 8});
  const auto row = net.Conv(net.x, net.Parameter({4, 3, 3, 1}));
  const auto sum = net.Binary("add", row, net.Pointwise(net.x, 4, 3));
  EXPECT_EQ(net.Optimize({sum}), "conv_chain conv_chain conv_chain transpose2");
}

TEST(ConvPasses, FuseAFeaturePyramid) {
  Network net({2, 3, 8, 12});
  const auto fine = net.Pointwise(net.x, 6, 3);
  const auto coarse = net.Conv(fine, net.Parameter({6, 6, 2, 2}), {{"strides", Ints{2, 2}}});
  const auto gate = net.Unary("hard_sigmoid", net.Pointwise(net.Mean(coarse), 6, 6));
  const auto excited = net.Binary("add", coarse, net.Binary("mul", coarse, gate));
  const auto merged = net.Binary("add", net.Upsample(excited, 2), fine);
  const auto both = net.Op("concat", {{"X", {merged, fine}}}, {{"axis", int64_t{1}}});
  const auto out =
      net.Op("conv2d_transpose", {{"Input", {both}}, {"Filter", {net.Parameter({12, 2, 2, 2})}}},
             {{"strides", Ints{2, 2}}}, "Output");
  EXPECT_EQ(net.Optimize({out}), "conv_chain conv_chain conv_chain conv_chain transpose2");
  EXPECT_EQ(net.Optimize({out, excited}),
            "conv_chain conv_chain conv_chain conv_chain transpose2 conv_chain transpose2");
  EXPECT_EQ(net.Optimize({out}, {"fuse_conv_input", "fuse_conv_pool"}),
            "conv_chain conv_chain pool2d conv_chain elementwise_mul elementwise_add "
            "nearest_interp_v2 elementwise_add concat conv_chain transpose2");
}

TEST(ConvPasses, FuseMaxPoolingWhoseWindowsOverhang) {
  for (const int64_t window : {1, 2, 3, 7}) {
    for (const int64_t padding : {0, 2}) {
      Network net({2, 3, 8, 25});
      const auto y = net.Conv(net.x, net.Parameter({10, 3, 3, 3}));
      const auto pooled = net.Unary(
          "pool2d", y,
          {{"pooling_type", std::string("max")},
           {"ksize", Ints{window, window}},
           {"strides", Ints{2, 3}},
           {"paddings", Ints{padding, padding}},
           {"padding_algorithm", std::string(window == 3 && padding == 0 ? "SAME" : "EXPLICIT")},
           {"ceil_mode", window < 3}});
      EXPECT_EQ(net.Optimize({pooled}), "conv_chain transpose2");
      EXPECT_EQ(net.Optimize({pooled, y}), "conv_chain transpose2 pool2d transpose2");
    }
  }
}

TEST(ConvPasses, MergeNarrowHeadsOfOneImage) {
  Network net({2, 3, 7, 6});
  const auto trunk = net.Conv(net.x, net.Parameter({9, 3, 3, 3}));
  std::vector<std::string> heads;
  for (const int64_t outs : {2, 5}) {
    heads.push_back(net.Binary("add", net.Pointwise(trunk, outs, 9), net.Parameter({outs}), 1));
  }
  EXPECT_EQ(net.Optimize(heads), "conv_chain transpose2 slice slice");
  const auto strided = net.Conv(trunk, net.Parameter({2, 9, 1, 1}), {{"strides", Ints{2, 2}}});
  heads.push_back(net.Binary("add", strided, net.Parameter({2}), 1));
  EXPECT_EQ(net.Optimize(heads),
            "conv_chain conv_chain transpose2 slice slice conv_chain transpose2");
}

TEST(ConvPasses, NeedNoTransposeForAChannelsLastModel) {
  Network net({1, 6, 7, 5});
  const auto y =
      net.Conv(net.x, net.Parameter({4, 5, 3, 3}), {{"data_format", std::string("NHWC")}});
  EXPECT_EQ(net.Optimize({net.Binary("add", net.Norm(y, 4, "NHWC"), net.Parameter({4}))}),
            "conv_chain");
}

TEST(ConvPasses, LeaveALonePointwiseConvolutionInItsLayout) {
  Network net({1, 6, 4, 4});
  EXPECT_EQ(net.Optimize({net.Pointwise(net.x, 5, 6)}), "conv2d");
}

}  // namespace
}  // namespace scull::test
