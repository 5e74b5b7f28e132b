// Each operator and fusion on a quantised model. "fc:1" is an fc that reads one parameter in int8.
#include "paddle/fluid/inference/quantization/int8_readers.h"
#include "paddle/fluid/inference/quantize.h"
#include "tests/framework/io/pir_writer.h"
#include "tests/harness/device.h"
#include "tests/inference/sketch.h"

namespace scull::test {
namespace {

using Ints = std::vector<int64_t>;

constexpr int64_t kWidth = 12;
constexpr int64_t kUnits = 8;

// Rows and columns differ in size, so that a scale in the wrong place shows.
std::string Weight(Sketch& net, const Shape& shape) {
  Tensor values = net.Values(shape);
  const Matrix<float> matrix = values.matrix<float>();
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t j = 0; j < matrix.columns; ++j) {
      matrix[i][j] *= static_cast<float>((1 + i % 3) * (1 + j % 5)) / 8;
    }
  }
  return net.Parameter(values);
}

std::string Sequences(Sketch& net, int64_t width) {
  return net.Input(net.Values({9, width}).WithLod({{0, 4, 9}}));
}

std::string Int8Readers(const std::string& path, const ModelOptions& options) {
  Graph graph = ReadModel(path);
  Optimize(graph, operators::BuiltinOperators(), options.disabled_passes, options.device);
  std::string readers;
  ForEachNode(graph.main, [&](const Node& node) {
    const int count = CountInt8Inputs(graph, node);
    if (count > 0) readers += fmt::format("{}{}:{}", readers.empty() ? "" : " ", node.type, count);
  });
  return readers;
}

// The readers of int8, once it is checked that results are close, with passes and without.
std::string Quantized(const std::string& path, const TensorMap& inputs, QuantizeOptions options) {
  const TemporaryFolder folder;
  options.samples = {{inputs}};
  options.model.device = kDevice;
  const QuantizeReport report = Quantize(path, folder.path(), options);
  const TensorMap want = Model(path, options.model).Run(inputs);
  for (const OutputChange& output : report.outputs) {
    if (!IsFloat(output.dtype)) continue;
    EXPECT_LT(output.relative_error, 0.03) << output.name;
    EXPECT_GT(output.relative_error, 0) << output.name;
  }
  ExpectSame(Model(folder.path(), options.model).Run(inputs), want, 0.05F);
  ExpectSame(Model(folder.path(), {.device = kDevice, .optimize = false}).Run(inputs), want, 0.05F);
  return Int8Readers(folder.path(), options.model);
}

std::string Quantized(const Sketch& net, const std::vector<std::string>& outputs,
                      const QuantizeOptions& options = {}) {
  const TemporaryFolder folder;
  return Quantized(net.Fetching(outputs).Save(folder.path()), net.inputs(), options);
}

TEST(QuantizedProduct, TakesEverySpelling) {
  Sketch net;
  const auto x = net.Input({5, kWidth});
  const auto wide = Weight(net, {kWidth, 7});
  const auto tall = Weight(net, {7, kWidth});
  const auto linear = net.Linear(x, wide, 7);
  EXPECT_EQ(Quantized(net, {net.Unary("relu", linear)}), "fc:1");
  EXPECT_EQ(Quantized(net, {net.Unary("softmax", linear)}), "fc_softmax:1");
  EXPECT_EQ(Quantized(net, {linear}, {.model = {.disabled_passes = {"fuse_fc"}}}), "fc:1");
  EXPECT_EQ(Quantized(net, {linear}, {.model = {.disabled_passes = {"fold_quantized"}}}), "");
  EXPECT_EQ(Quantized(net, {net.Op("fc", {{"Input", {x}}, {"W", {wide}}})}), "fc:1");
  EXPECT_EQ(Quantized(net, {net.Binary("matmul_v2", x, tall, {{"trans_y", true}})}), "fc:1");
  EXPECT_EQ(
      Quantized(net, {net.Binary("matmul", x, tall, {{"transpose_Y", true}, {"alpha", -0.7}})}),
      "fc:1");
  EXPECT_EQ(Quantized(net, {net.Binary("mul", x, Weight(net, {kWidth, 2, 3}))}), "mul:1");
  EXPECT_EQ(Quantized(net, {net.Binary("mul", x, Weight(net, {3, 4, 5}),
                                       {{"y_num_col_dims", int64_t{2}}})}),
            "mul:1");
}

TEST(QuantizedProduct, GivesFloatsToReadersThatNeedThem) {
  Sketch net;
  const auto x = net.Input({5, kWidth});
  const auto square = Weight(net, {kWidth, kWidth});
  const auto plain = net.Binary("mul", x, square);
  const auto transposed = net.Binary("matmul_v2", x, square, {{"trans_y", true}});
  const auto varying_bias =
      net.Op("fc", {{"Input", {x}}, {"W", {square}}, {"Bias", {net.Input(Shape{kWidth})}}});
  const auto folded = net.Binary("mul", net.Parameter({2, kWidth}), square);
  EXPECT_EQ(
      Quantized(net, {plain, transposed, varying_bias, folded, net.Unary("tanh", square), square}),
      "fc:1");
}

TEST(QuantizedProduct, IsFoundInALoop) {
  Sketch net;
  const auto state = net.Unary("scale", net.Input({5, kWidth}), {{"scale", 2.0}});
  const auto weight = Weight(net, {kWidth, kWidth});
  const auto go = net.Unary("assign", net.Input(TensorOf<bool>({1}, {true})));
  ProgramEncoder& writer = net.writer();
  writer.BeginBody();
  writer.Op("assign", {{"X", {net.Binary("mul", state, weight)}}}, {{"Out", {state}}});
  writer.Op("logical_not", {{"X", {go}}}, {{"Out", {go}}});
  writer.Op("while", {{"Condition", {go}}, {"X", {state, weight}}}, {{"Out", {state, go}}},
            {{"sub_block", writer.EndBody()}});
  EXPECT_EQ(Quantized(net, {state}), "fc:1");
}

TEST(QuantizedProduct, IsFoundInAPirProgram) {
  Sketch net;
  const std::string matrix = pir::TensorType("f32", "-1,-1");
  const std::string program = pir::Program({pir::Parameter(1, "w", pir::TensorType("f32", "7,12")),
                                            pir::Data(2, "x", matrix),
                                            pir::Op("1.matmul", {2, 1}, {pir::Result(3, matrix)},
                                                    {pir::Attr("transpose_x", "0.a_bool", "false"),
                                                     pir::Attr("transpose_y", "0.a_bool", "true")}),
                                            pir::Fetch(3)});
  const TemporaryFolder folder;
  const std::string path = pir::Save(folder, program, TensorRecord(net.Values({7, 12})));
  EXPECT_EQ(Quantized(path, {{"x", net.Values({3, 12})}}, {}), "fc:1");
}

TEST(QuantizedTable, IsLookedUpPooledAndTied) {
  Sketch net;
  const auto ids = net.Input(Sentences({4, 0, 6}));
  const auto table = Weight(net, {kVocabulary, kWidth});
  const auto rows = net.Op("lookup_table", {{"Ids", {ids}}, {"W", {table}}});
  EXPECT_EQ(Quantized(net, {net.Unary("sequence_pool", rows)}), "lookup_pool:1");
  const auto again = net.Op("lookup_table_v2", {{"Ids", {ids}}, {"W", {table}}});
  EXPECT_EQ(Quantized(net, {net.Binary("matmul_v2", again, table, {{"trans_y", true}})}),
            "lookup_table_v2:1 fc:1");
}

TEST(QuantizedGru, TakesEverySpelling) {
  Sketch net;
  const auto weight = Weight(net, {kUnits, 3 * kUnits});
  const auto input_weight = Weight(net, {kWidth, 3 * kUnits});
  const auto x = Sequences(net, kWidth);
  const auto gates = Sequences(net, 3 * kUnits);
  const auto gru = [&](const std::string& input, const std::string& recurrent) {
    return net.Op("gru", {{"Input", {input}}, {"Weight", {recurrent}}}, {}, "Hidden");
  };
  const auto projected = [&] { return net.Op("fc", {{"Input", {x}}, {"W", {input_weight}}}); };
  EXPECT_EQ(Quantized(net, {gru(gates, weight)}), "gru:1");
  EXPECT_EQ(Quantized(net, {gru(projected(), weight)}), "fusion_gru:2");
  EXPECT_EQ(Quantized(net, {gru(projected(), weight)}, {.exclude = {weight}}), "fusion_gru:1");
  EXPECT_EQ(Quantized(net, {gru(projected(), net.Input({kUnits, 3 * kUnits}))}), "fc:1");
  const auto fused = net.Op(
      "fusion_gru", {{"X", {x}}, {"WeightX", {input_weight}}, {"WeightH", {weight}}}, {}, "Hidden");
  const auto both =
      net.Op("concat", {{"X", {fused, gru(projected(), weight)}}}, {{"axis", int64_t{1}}});
  EXPECT_EQ(Quantized(net, {both}), "bidirectional_gru:4");
  const auto step =
      net.Op("gru_unit",
             {{"Input", {gates}}, {"HiddenPrev", {net.Input({9, kUnits})}}, {"Weight", {weight}}},
             {}, "Hidden");
  EXPECT_EQ(Quantized(net, {step}), "gru_unit:1");
}

TEST(QuantizedLstm, TakesEverySpelling) {
  Sketch net;
  const auto weight = Weight(net, {kUnits, 4 * kUnits});
  const auto bias = net.Parameter({1, 7 * kUnits});
  const auto gates = Sequences(net, 4 * kUnits);
  ProgramEncoder::SlotMap slots = {{"Input", {gates}}, {"Weight", {weight}}, {"Bias", {bias}}};
  EXPECT_EQ(Quantized(net, {net.Op("lstm", slots, {}, "Hidden")}), "lstm:1");
  slots["ProjWeight"] = {Weight(net, {kUnits, kUnits})};
  EXPECT_EQ(Quantized(net, {net.Op("lstmp", slots, {}, "Projection")}), "lstmp:2");
  slots = {{"X", {Sequences(net, kWidth)}},
           {"WeightX", {Weight(net, {kWidth, 4 * kUnits})}},
           {"WeightH", {weight}},
           {"Bias", {bias}}};
  EXPECT_EQ(Quantized(net, {net.Op("fusion_lstm", slots, {}, "Hidden")}), "fusion_lstm:2");
}

TEST(QuantizedRnn, TakesEveryCell) {
  const std::pair<std::string, int64_t> cells[] = {{"LSTM", 4}, {"GRU", 3}, {"RNN_TANH", 1}};
  for (const auto& [mode, gates] : cells) {
    Sketch net;
    std::vector<std::string> list;
    list.reserve(8);
    for (const int64_t width : {kWidth, kUnits, kWidth, kUnits}) {
      list.push_back(Weight(net, {gates * kUnits, width}));
    }
    while (list.size() < 8) list.push_back(net.Parameter(Shape{gates * kUnits}));
    const std::vector<std::string> states(gates == 4 ? 2 : 1, net.Input({2, 3, kUnits}));
    const auto out = net.Op(
        "rnn", {{"Input", {net.Input({4, 3, kWidth})}}, {"PreState", states}, {"WeightList", list}},
        {{"mode", mode}, {"is_bidirec", true}});
    EXPECT_EQ(Quantized(net, {out}), "rnn:4");
    EXPECT_EQ(Quantized(net, {out}, {.exclude = {list[1]}}), "rnn:3");
  }
}

TEST(QuantizedTransformer, TakesTheFusedOperators) {
  Sketch net;
  const auto ids = net.Input(Sentences({6}).Reshape({2, 3, 1}));
  const std::vector tables = {Weight(net, {kVocabulary, kWidth}),
                              Weight(net, {kVocabulary, kWidth})};
  const auto gain = net.Parameter(Shape{kWidth});
  const auto x =
      net.Op("fused_embedding_eltwise_layernorm",
             {{"Ids", {ids, ids}}, {"Embs", tables}, {"Scale", {gain}}, {"Bias", {gain}}});
  const auto out = net.Op("multihead_matmul",
                          {{"Input", {x}},
                           {"W", {Weight(net, {kWidth, 3, kUnits})}},
                           {"Bias", {net.Parameter({3, kUnits})}}},
                          {{"head_number", int64_t{2}}});
  EXPECT_EQ(Quantized(net, {out}), "fused_embedding_eltwise_layernorm:2 multihead_matmul:1");
}

TEST(QuantizedTransformer, StaysInt8WhenItIsFused) {
  Sketch net;
  const auto ids = net.Input(Sentences({6}).Reshape({2, 3}));
  const auto embed = [&] {
    return net.Op("lookup_table_v2", {{"Ids", {ids}}, {"W", {Weight(net, {kVocabulary, kWidth})}}});
  };
  const auto gain = net.Parameter(Shape{kWidth});
  const auto words = embed();
  const auto sum = net.Binary("elementwise_add", words, embed());
  const auto x = net.Op("layer_norm", {{"X", {sum}}, {"Scale", {gain}}, {"Bias", {gain}}},
                        {{"begin_norm_axis", int64_t{2}}}, "Y");
  const Sketch::Attributes swap = {{"axis", Ints{0, 2, 1, 3}}};
  const auto heads = [&] {
    const auto columns = net.Linear(x, Weight(net, {kWidth, kUnits}), kUnits);
    return net.Unary("transpose2", net.Unary("reshape2", columns, {{"shape", Ints{0, 0, 2, 4}}}),
                     swap);
  };
  const std::string q = heads(), k = heads(), v = heads();
  const auto scores = net.Unary("softmax", net.Binary("matmul_v2", q, k, {{"trans_y", true}}));
  const auto out = net.Unary("transpose2", net.Binary("matmul_v2", scores, v), swap);
  EXPECT_EQ(Quantized(net, {out}), "lookup_layer_norm:2 fc:1");
}

}  // namespace
}  // namespace scull::test
