#include "tests/fuzz/seed_models.h"

#include <cmath>

namespace scull::test::fuzz {
namespace {

using Ints = std::vector<int64_t>;
using Name = std::string;
using AttributeMap = ProgramEncoder::AttributeMap;

Tensor Floats(const Shape& shape) {
  Tensor tensor(DataType::kFloat32, shape);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    tensor.data<float>()[i] = static_cast<float>(std::fmod(0.37 * static_cast<double>(i + 1), 1));
  }
  return tensor;
}

// Each method returns the name of its result.
class Draft {
 public:
  Name Input(const Tensor& values) {
    model_.writer.Input(NewName(), values.dtype(), values.shape(), values.lod().levels());
    model_.inputs[last_] = values;
    return last_;
  }
  Name Weight(const Shape& shape) {
    model_.writer.Parameter(NewName(), Floats(shape));
    return last_;
  }
  Name Op(const std::string& type, const std::map<std::string, Name>& inputs,
          const AttributeMap& attributes = {}, const std::string& slot = "Out") {
    ProgramEncoder::SlotMap slots;
    for (const auto& [name, variable] : inputs) slots[name] = {variable};
    return OpOnLists(type, slots, attributes, slot);
  }
  Name OpOnLists(const std::string& type, const ProgramEncoder::SlotMap& inputs,
                 const AttributeMap& attributes, const std::string& slot = "Out") {
    model_.writer.Op(type, inputs, {{slot, {NewName()}}}, attributes);
    return last_;
  }
  Name Linear(const Name& x, int64_t from, int64_t to) {
    const Name product = Op("matmul_v2", {{"X", x}, {"Y", Weight({from, to})}});
    return Op("elementwise_add", {{"X", product}, {"Y", Weight({to})}}, {{"axis", -1}});
  }
  Name Convolve(const std::string& type, const Name& x, const Shape& filter, int64_t groups) {
    return Op(type, {{"Input", x}, {"Filter", Weight(filter)}},
              {{"strides", Ints{1, 1}},
               {"paddings", Ints{1, 1}},
               {"dilations", Ints{1, 1}},
               {"groups", groups}},
              "Output");
  }

  ProgramEncoder& writer() { return model_.writer; }
  SeedModel Fetching(const std::vector<Name>& outputs) {
    for (const Name& output : outputs) model_.writer.Output(output);
    return model_;
  }

 private:
  const Name& NewName() { return last_ = "v" + std::to_string(count_++); }

  SeedModel model_;
  Name last_;
  int count_ = 0;
};

SeedModel Images() {
  Draft d;
  Name x = d.Convolve("conv2d", d.Input(Floats({1, 3, 6, 6})), {4, 3, 3, 3}, 1);
  x = d.Op("batch_norm",
           {{"X", x},
            {"Scale", d.Weight({4})},
            {"Bias", d.Weight({4})},
            {"Mean", d.Weight({4})},
            {"Variance", d.Weight({4})}},
           {{"is_test", true}, {"epsilon", 1e-5}}, "Y");
  x = d.Op("relu", {{"X", x}});
  x = d.Op("elementwise_add",
           {{"X", x}, {"Y", d.Convolve("depthwise_conv2d", x, {4, 1, 3, 3}, 4)}});
  x = d.Op("pool2d", {{"X", x}},
           {{"pooling_type", Name("max")},
            {"ksize", Ints{2, 2}},
            {"strides", Ints{2, 2}},
            {"paddings", Ints{0, 0}}});
  x = d.Op("nearest_interp_v2", {{"X", x}}, {{"out_h", 6}, {"out_w", 6}, {"align_corners", false}});
  x = d.OpOnLists("concat", {{"X", {x, x}}}, {{"axis", 1}});
  return d.Fetching({d.Convolve("conv2d_transpose", x, {8, 2, 3, 3}, 1)});
}

SeedModel Tagger() {
  Draft d;
  const Name ids = d.Input(TensorOf<int64_t>({5, 1}, {1, 0, 3, 2, 1}).WithLod({{0, 2, 5}}));
  const Name rows = d.Op("lookup_table", {{"Ids", ids}, {"W", d.Weight({4, 3})}});
  const auto direction = [&](bool reverse) {
    return d.Op(
        "gru",
        {{"Input", d.Linear(rows, 3, 6)}, {"Weight", d.Weight({2, 6})}, {"Bias", d.Weight({1, 6})}},
        {{"is_reverse", reverse}}, "Hidden");
  };
  const Name both =
      d.OpOnLists("concat", {{"X", {direction(false), direction(true)}}}, {{"axis", 1}});
  const Name scores = d.Linear(both, 4, 3);
  return d.Fetching(
      {scores, d.Op("crf_decoding", {{"Emission", scores}, {"Transition", d.Weight({5, 3})}}, {},
                    "ViterbiPath")});
}

SeedModel Sequences() {
  Draft d;
  const Name rows = d.Input(Floats({5, 4}).WithLod({{0, 2, 5}}));
  Name x = d.Op("sequence_conv", {{"X", rows}, {"Filter", d.Weight({12, 8})}},
                {{"contextLength", 3}, {"contextStart", -1}, {"contextStride", 1}});
  x = d.Op("lstm", {{"Input", x}, {"Weight", d.Weight({2, 8})}, {"Bias", d.Weight({1, 14})}},
           {{"use_peepholes", true}}, "Hidden");
  x = d.Op("sequence_pool", {{"X", x}}, {{"pooltype", Name("MAX")}});
  x = d.Op("sequence_expand", {{"X", x}, {"Y", rows}}, {{"ref_level", 0}});
  return d.Fetching({x, d.Op("sequence_pad", {{"X", rows}, {"PadValue", d.Weight({1})}},
                             {{"padded_length", 4}})});
}

SeedModel Attention() {
  Draft d;
  const Name x = d.Input(Floats({2, 3, 4}));
  const auto swap = [&](const Name& name) {
    return d.Op("transpose2", {{"X", name}}, {{"axis", Ints{0, 2, 1, 3}}});
  };
  const auto heads = [&] {
    return swap(d.Op("reshape2", {{"X", d.Linear(x, 4, 4)}}, {{"shape", Ints{0, 0, 2, 2}}}));
  };
  Name y = d.Op("matmul_v2", {{"X", heads()}, {"Y", heads()}}, {{"trans_y", true}});
  y = d.Op("softmax", {{"X", d.Op("scale", {{"X", y}}, {{"scale", 0.5}})}}, {{"axis", -1}});
  y = swap(d.Op("matmul_v2", {{"X", y}, {"Y", heads()}}));
  y = d.Op("reshape2", {{"X", y}}, {{"shape", Ints{0, 0, 4}}});
  y = d.Op("elementwise_add", {{"X", x}, {"Y", y}});
  y = d.Op("layer_norm", {{"X", y}, {"Scale", d.Weight({4})}, {"Bias", d.Weight({4})}},
           {{"begin_norm_axis", 2}}, "Y");
  return d.Fetching({d.Op("softmax", {{"X", d.Linear(y, 4, 5)}})});
}

SeedModel Parts() {
  Draft d;
  Name x = d.Op("slice", {{"Input", d.Input(Floats({2, 3, 4}))}},
                {{"axes", Ints{1}}, {"starts", Ints{1}}, {"ends", Ints{2}}});
  x = d.Op("expand_v2", {{"X", x}}, {{"shape", Ints{2, 3, 4}}});
  x = d.Op("pad", {{"X", x}}, {{"paddings", Ints{0, 0, 1, 1, 0, 2}}});
  x = d.OpOnLists("stack", {{"X", {x, x}}}, {{"axis", 1}}, "Y");
  x = d.Op("reduce_sum", {{"X", x}}, {{"dim", Ints{2}}, {"keep_dim", true}});
  x = d.Op("squeeze2", {{"X", x}}, {{"axes", Ints{2}}});
  x = d.Op("gather", {{"X", x}, {"Index", d.Input(TensorOf<int64_t>({3}, {1, 0, 1}))}});
  const Name ones = d.Op("fill_constant", {}, {{"shape", Ints{6}}, {"value", 1.0}, {"dtype", 5}});
  x = d.Op("elementwise_mul", {{"X", x}, {"Y", ones}});
  d.writer().Op("top_k", {{"X", {x}}}, {{"Out", {"best"}}, {"Indices", {"places"}}}, {{"k", 2}});
  return d.Fetching({x, "best", "places"});
}

SeedModel Loop() {
  Draft d;
  ProgramEncoder& writer = d.writer();
  const Name x = d.Input(Floats({2, 2}));
  const Name turns = d.Input(TensorOf<int64_t>({1}, {3}));
  const Name i = d.Op("fill_constant", {}, {{"shape", Ints{1}}, {"value", 0.0}, {"dtype", 3}});
  const Name more = d.Op("less_than", {{"X", i}, {"Y", turns}});
  writer.TensorArray("steps");
  writer.BeginBody();
  writer.Op("write_to_array", {{"X", {x}}, {"I", {i}}}, {{"Out", {"steps"}}});
  writer.Op("tanh", {{"X", {x}}}, {{"Out", {x}}});
  writer.Op("increment", {{"X", {i}}}, {{"Out", {i}}}, {{"step", 1.0}});
  writer.Op("less_than", {{"X", {i}}, {"Y", {turns}}}, {{"Out", {more}}});
  writer.Op("while", {{"Condition", {more}}}, {}, {{"sub_block", writer.EndBody()}});
  return d.Fetching(
      {d.Op("read_from_array", {{"X", "steps"}, {"I", d.Input(TensorOf<int64_t>({1}, {1}))}})});
}

}  // namespace

std::vector<SeedModel> SeedModels() {
  return {Images(), Tagger(), Sequences(), Attention(), Parts(), Loop()};
}

}  // namespace scull::test::fuzz
