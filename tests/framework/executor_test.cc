#include "paddle/fluid/framework/executor.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

// Repeats the first element of X, plus one, as often as `count` says or else as that element does.
template <typename Context>
struct RepeatOp {
  RepeatOp(const Context& /*context*/, OpBuilder& op)
      : count(op.attributes().Get("count", -1)), x(op.In("X")), out(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const int64_t first = frame[x].values<int64_t>()[0];
    frame[out]->Resize(context, DataType::kInt64, {count >= 0 ? count : first});
    std::fill_n(frame[out]->data<int64_t>(), frame[out]->numel(), first + 1);
  }

  int count;
  Input x;
  Output out;
};

template <typename Context>
struct AliasOp {
  AliasOp(const Context& /*context*/, OpBuilder& op) : x(op.In("X")), out(op.Out("Out")) {}
  void Run(const Context& /*context*/, const Frame& frame) const { *frame[out] = frame[x]; }

  Input x;
  Output out;
};

class ExecutorTest : public testing::Test {
 protected:
  ExecutorTest() {
    registry_.Add<RepeatOp>("repeat");
    registry_.Add<AliasOp>("alias");
    graph_.main.arguments = {graph_.Add({.name = "x"})};
  }

  Node& Add(const std::string& type, ValueId x) {
    const ValueId out = graph_.Add({.name = fmt::format("v{}", graph_.values.size())});
    graph_.main.results = {out};
    return graph_.main.nodes.emplace_back(Node{type, type, {{"X", {x}}}, {{"Out", {out}}}});
  }

  Plan MakePlan() const { return {graph_, registry_, cpu_}; }

  std::vector<Tensor> Call(Executor& executor, int64_t x) {
    input_.data<int64_t>()[0] = x;
    std::vector<Tensor> outputs(graph_.main.results.size());
    executor.Run({&input_, 1}, outputs);
    return outputs;
  }

  CpuContext cpu_{1};
  Registry registry_;
  Graph graph_;
  Tensor input_{DataType::kInt64, {1}};
};

TEST_F(ExecutorTest, TheArenaHoldsOnlyLiveValuesOfTheLargestRun) {
  for (ValueId x = 0; x < 12; ++x) Add("repeat", x);
  const Plan plan = MakePlan();
  Executor executor(plan, cpu_);
  for (const int64_t size : {10, 10000, 500, 9000}) {
    const Tensor out = Call(executor, size)[0];
    EXPECT_EQ(out.shape(), Shape{size + 11});
    EXPECT_EQ(out.values<int64_t>().back(), size + 12);
  }
  EXPECT_GE(executor.arena_bytes(), 2 * 80000);
  EXPECT_LE(executor.arena_bytes(), 3 * 81000);
}

TEST_F(ExecutorTest, OutputsOwnTheirMemoryWhateverTheyAlias) {
  Add("repeat", 0);
  Add("alias", 1);
  Add("repeat", 2);
  Add("alias", 0);
  const ValueId constant = graph_.Add({.name = "w", .constant = input_});
  graph_.main.results = {2, 3, 3, 4, 0, constant};
  const Plan plan = MakePlan();
  Executor executor(plan, cpu_);
  Call(executor, 9);
  const std::vector<Tensor> outputs = Call(executor, 5);
  Call(executor, 7);
  const int64_t want[] = {6, 7, 7, 5, 5, 5};
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_EQ(outputs[i].values<int64_t>()[0], want[i]);
    EXPECT_TRUE(outputs[i].allocation().unique());
  }
}

TEST_F(ExecutorTest, NamesTheFailingOperatorAndCarriesOn) {
  Add("repeat", 0).attributes.Set("count", int64_t{3});
  Add("repeat", 1);
  const Plan plan = MakePlan();
  Executor executor(plan, cpu_);
  ExpectError({"repeat (output v2): ", "shape [-4]"}, [&] { Call(executor, -5); });
  EXPECT_EQ(Call(executor, 1)[0].numel(), 2);
}

TEST_F(ExecutorTest, ThePlanRefusesWhatItCannotHonour) {
  const auto expect = [&](const std::string& message, const std::function<void(Node&)>& change) {
    graph_.main.nodes.clear();
    change(Add("repeat", 0));
    ExpectError({message}, [&] { MakePlan(); });
  };
  expect("the input X is missing", [](Node& node) { node.inputs = {}; });
  expect("X must name one variable, got 2", [](Node& node) { node.inputs = {{"X", {0, 0}}}; });
  expect("the input Extra is not supported", [](Node& node) {
    node.inputs = {{"X", {0}}, {"Extra", {0}}};
  });
  expect("reads the output Extra",
         [&](Node& node) { node.outputs.Set("Extra", graph_.main.results); });
  expect("count must be an integer, got a string",
         [](Node& node) { node.attributes.Set("count", "3"); });
  expect("count must be an integer, got a number",
         [](Node& node) { node.attributes.Set("count", 2.5); });
  expect("out of range", [](Node& node) { node.attributes.Set("count", int64_t{1} << 40); });
  expect("lacks: first, second",
         [&](Node& /*node*/) { Add("second", 0), Add("first", 0), Add("second", 0); });
}

TEST(Graph, KeepsItsValuesInPlaceAsItGrows) {
  Graph graph;
  const ValueId first = graph.Add({.name = "first"});
  const Value* const place = &graph.values[first];
  for (int i = 0; i < 1000; ++i) graph.Add({});
  EXPECT_EQ(&graph.values[first], place);
}

}  // namespace
}  // namespace scull::test
