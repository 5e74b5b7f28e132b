#include "paddle/fluid/operators/math/optimizer.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using Rule = math::OptimizerRule;

// `touched` is the bytes of the parameter that a step updates.
template <typename Gradient>
void MeasureSteps(State& state, const math::OptimizerOptions& options, const Shape& shape,
                  const Gradient& gradient, int64_t touched) {
  const math::OptimizerFunctor<Context> optimizer(options);
  Tensor parameter = RandomTensor(shape);
  std::vector<Tensor> moments = optimizer.InitialState(context(), parameter);
  Measure(state, {.bytes = (3 + 2 * std::ssize(moments)) * touched},
          [&] { optimizer(context(), {.learning_rate = 1e-4}, gradient, &parameter, moments); });
}

template <Rule kRule>
void Dense(State& state, const Shape& shape) {
  const Tensor gradient = RandomTensor(shape);
  MeasureSteps(state, {.rule = kRule, .mu = 0.9}, shape, gradient, gradient.bytes());
}

// The shape is the table's height and width, and the gradient's rows.
template <bool kLazy>
void SparseAdam(State& state, const Shape& shape) {
  const SelectedRows gradient = {
      shape[0], RandomTensor({shape[2]}, DataType::kInt64, 0, static_cast<double>(shape[0])),
      RandomTensor({shape[2], shape[1]})};
  MeasureSteps(state, {.rule = Rule::kAdam, .lazy_mode = kLazy}, shape.Slice(0, 2), gradient,
               shape[kLazy ? 2 : 0] * shape[1] * 4);
}

const Benchmark kSgd("sgd", Dense<Rule::kSgd>, {{128, 384}, {2048, 2048}});
const Benchmark kMomentum("momentum", Dense<Rule::kMomentum>, {{2048, 2048}});
const Benchmark kAdam("adam", Dense<Rule::kAdam>, {{128, 384}, {2048, 2048}});
const Benchmark kAdagrad("adagrad", Dense<Rule::kAdagrad>, {{2048, 2048}});
const Benchmark kRmsprop("rmsprop", Dense<Rule::kRmsprop>, {{2048, 2048}});
const Benchmark kFtrl("ftrl", Dense<Rule::kFtrl>, {{2048, 2048}});
const Benchmark kLamb("lamb", Dense<Rule::kLamb>, {{2048, 2048}});
const Benchmark kSparseAdam("adam_sparse", SparseAdam<false>, {{20000, 128, 2048}});
const Benchmark kLazyAdam("adam_lazy", SparseAdam<true>, {{10000, 32, 2048}, {1000000, 32, 2048}});

}  // namespace
}  // namespace scull::bench
