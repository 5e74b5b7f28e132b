#include "paddle/fluid/framework/executor.h"
#include "tests/harness/device.h"

namespace scull::operators {
void RegisterSumOp(Registry& registry);
}

namespace scull::test {
namespace {

constexpr int64_t kHeight = 9;

// A graph's inputs and outputs are tensors. These two convert, and change nothing.
template <typename Context>
struct JoinOp {
  JoinOp(const Context& /*context*/, OpBuilder& op)
      : rows(op.In("Rows")), value(op.In("Value")), out(op.Out("Out", ValueKind::kSelectedRows)) {}

  void Run(const Context& /*context*/, const Frame& frame) const {
    *frame.Get<SelectedRows>(out) = {kHeight, frame[rows], frame[value]};
  }

  Input rows;
  Input value;
  AnyOutput out;
};

template <typename Context>
struct SplitOp {
  SplitOp(const Context& /*context*/, OpBuilder& op)
      : x(op.In("X", ValueKind::kSelectedRows)), rows(op.Out("Rows")), value(op.Out("Value")) {}

  void Run(const Context& /*context*/, const Frame& frame) const {
    const SelectedRows& sparse = frame.Get<SelectedRows>(x);
    EXPECT_EQ(sparse.height, kHeight);
    *frame[rows] = sparse.rows;
    *frame[value] = sparse.value;
  }

  AnyInput x;
  Output rows;
  Output value;
};

Graph MergingGraph() {
  Graph graph;
  const ValueId rows = graph.Add({.name = "rows", .dtype = DataType::kInt64});
  const ValueId value = graph.Add({.name = "value"});
  const ValueId x = graph.Add({.name = "x", .kind = ValueKind::kSelectedRows});
  const ValueId merged = graph.Add({.name = "merged", .kind = ValueKind::kSelectedRows});
  const ValueId merged_rows = graph.Add({.name = "merged_rows", .dtype = DataType::kInt64});
  const ValueId merged_value = graph.Add({.name = "merged_value"});
  graph.main.arguments = {rows, value};
  graph.main.nodes = {
      {"join", "join", {{"Rows", {rows}}, {"Value", {value}}}, {{"Out", {x}}}},
      {"merge_selected_rows", "merge_selected_rows", {{"X", {x}}}, {{"Out", {merged}}}},
      {"split", "split", {{"X", {merged}}}, {{"Rows", {merged_rows}}, {"Value", {merged_value}}}}};
  graph.main.results = {merged_rows, merged_value};
  graph.output_names = {"merged_rows", "merged_value"};
  return graph;
}

TEST(MergeSelectedRowsOperator, SumsDuplicatesIntoAscendingRows) {
  using Rows = std::vector<int64_t>;
  using Values = std::vector<float>;
  Registry registry;
  operators::RegisterSumOp(registry);
  registry.Add<JoinOp>("join");
  registry.Add<SplitOp>("split");
  OnEveryDevice([&](Device& device) {
    const Plan plan(MergingGraph(), registry, device.context());
    Executor executor(plan, device.context());
    const auto merge = [&](const Rows& rows, const Values& values) {
      const Tensor inputs[] = {Tensor::Borrow(rows.data(), {std::ssize(rows)}),
                               Tensor::Borrow(values.data(), {std::ssize(rows), 2})};
      Tensor outputs[2];
      executor.Run(inputs, outputs);
      const auto got_rows = outputs[0].values<int64_t>();
      const auto got_values = outputs[1].values<float>();
      return std::pair(Rows(got_rows.begin(), got_rows.end()),
                       Values(got_values.begin(), got_values.end()));
    };
    EXPECT_EQ(merge({8, 0, 8, 3}, {1, 2, 3, 4, 5, 6, 7, 8}),
              std::pair(Rows{0, 3, 8}, Values{3, 4, 7, 8, 6, 8}));
    EXPECT_EQ(merge({}, {}), std::pair(Rows(), Values()));
    device.ExpectError({"merge_selected_rows", "11"}, [&] { merge({11}, {1, 2}); });
  });
}

}  // namespace
}  // namespace scull::test
