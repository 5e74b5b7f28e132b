#include "paddle/fluid/training/gradient_exchange.h"

#include <cmath>
#include <map>

#include "tests/platform/collective/rank.h"

namespace scull::test {
namespace {

using training::GradientExchange;
using Gradient = GradientExchange::Gradient;

// Too tall for anything of its height to fit in memory.
constexpr int64_t kHeight = int64_t{1} << 40;
constexpr int64_t kWidth = 3;
constexpr int64_t kBucketBytes = 100;

// What one rank has in one step. Any rank can make it.
struct Step {
  Step(int rank, int step) : weight((rank + 1 + step) % 3 * 5), loss(rank + 0.5) {
    Random random(1 + rank + 10 * step);
    for (const double value : random.Values(DataType::kFloat32, {70}).values) {
      matrix.push_back(static_cast<float>(value));
    }
    if (rank % 2 == 0) bias = random.Values(DataType::kFloat64, {5}).values;
    for (int i = 0; i < (rank + step) % 4 * 6; ++i) {
      rows.push_back(kHeight - 1 - random.Integer(0, 9) * 1000);
      for (int j = 0; j < kWidth; ++j) values.push_back(static_cast<float>(random.Uniform()));
    }
  }

  double weight, loss;
  std::vector<float> matrix;
  std::vector<double> bias;  // odd ranks have none
  std::vector<int64_t> rows;
  std::vector<float> values;
};

struct Combined {
  Combined(int ranks, int step) {
    for (int rank = 0; rank < ranks; ++rank) weight += Step(rank, step).weight;
    for (int rank = 0; rank < ranks; ++rank) {
      const Step one(rank, step);
      if (one.weight == 0) continue;
      const double share = one.weight / weight;
      const auto add = [&](std::vector<double>& sums, const auto* terms, size_t count) {
        sums.resize(std::max(sums.size(), count));
        for (size_t i = 0; i < count; ++i) sums[i] += share * terms[i];
      };
      loss += share * one.loss;
      add(matrix, one.matrix.data(), one.matrix.size());
      add(bias, one.bias.data(), one.bias.size());
      for (size_t i = 0; i < one.rows.size(); ++i) {
        add(table[one.rows[i]], &one.values[i * kWidth], kWidth);
      }
    }
  }

  double weight = 0, loss = 0;
  std::vector<double> matrix, bias;
  std::map<int64_t, std::vector<double>> table;
};

class GradientExchangeTest : public RankTest {
 protected:
  // Also that rank 0 has the same bits. A null tensor stands for no values.
  template <typename T>
  void ExpectNear(const Tensor* tensor, const std::vector<double>& want) {
    const std::vector<T> got = tensor != nullptr ? Get<T>(*tensor) : std::vector<T>();
    const double bound = 16 * std::numeric_limits<T>::epsilon();
    EXPECT_THAT(std::vector<double>(got.begin(), got.end()),
                testing::Pointwise(testing::DoubleNear(bound), want));
    std::vector<T> first = got;
    world_.Broadcast(collective::kHost, first.data(), std::ssize(first), 0);
    EXPECT_EQ(got, first);
  }

  GradientExchange exchange_{world_,
                             context_,
                             {{"matrix", DataType::kFloat32, {7, 10}},
                              {"bias", DataType::kFloat64, {5}},
                              {"table", DataType::kFloat32, {kHeight, kWidth}},
                              {"unused", DataType::kFloat32, {2}}},
                             kBucketBytes};
};

TEST_F(GradientExchangeTest, WeighsEachRanksGradients) {
  for (int step = 0; step < 6; ++step) {
    const Step own(rank_, step);
    const Tensor matrix = Put(own.matrix).Reshape({7, 10});
    const Tensor bias = Put(own.bias);
    const SelectedRows table = {kHeight, Put(own.rows),
                                Put(own.values).Reshape({std::ssize(own.rows), kWidth})};
    std::vector<Gradient> gradients = {
        {&matrix}, {own.bias.empty() ? nullptr : &bias}, {.sparse = &table}, {}};
    if (own.weight == 0) gradients.clear();
    const auto got = exchange_(gradients, own.weight, own.weight > 0 ? own.loss : NAN);

    const Combined want(size_, step);
    EXPECT_EQ(got.weight, want.weight);
    EXPECT_DOUBLE_EQ(got.loss, want.loss);
    ExpectNear<float>(got.gradients[0].dense, want.matrix);
    ExpectNear<double>(got.gradients[1].dense, want.bias);
    EXPECT_TRUE(got.gradients[3].dense == nullptr && got.gradients[3].sparse == nullptr);
    EXPECT_EQ(Get<float>(matrix), own.matrix);

    const SelectedRows* sparse = got.gradients[2].sparse;
    ASSERT_EQ(sparse != nullptr, want.weight > 0);
    if (sparse == nullptr) continue;
    std::vector<int64_t> rows;
    std::vector<double> values;
    for (const auto& [row, sums] : want.table) {
      rows.push_back(row);
      values.insert(values.end(), sums.begin(), sums.end());
    }
    EXPECT_EQ(sparse->height, kHeight);
    EXPECT_EQ(Get<int64_t>(sparse->rows), rows);
    ExpectNear<float>(&sparse->value, values);
  }
}

TEST_F(GradientExchangeTest, EveryRankLearnsOfALossThatIsNotFinite) {
  const Gradient none[4];
  EXPECT_FALSE(std::isfinite(exchange_(none, 1, rank_ == size_ - 1 ? INFINITY : 1).loss));
}

TEST_F(GradientExchangeTest, RefusesWhatDoesNotFit) {
  const Tensor pair = Put<float>({1, 2});
  const SelectedRows row = {2, Put<int64_t>({0}), Put<float>({1}).Reshape({1, 1})};
  const auto run = [&](int parameter, Gradient gradient) {
    Gradient gradients[4];
    gradients[parameter] = gradient;
    exchange_(gradients, 1);
  };
  ExpectError([&] { run(0, {&pair}); }, "matrix must be float32[7, 10]");
  ExpectError([&] { run(2, {.sparse = &row}); }, "table must be rows of");
  ExpectError([&] { exchange_({}, 1); }, "expected 4 gradients");
  ExpectError([&] { exchange_({}, -1); }, "weight");
  if (size_ == 1) return;
  ExpectError([&] { run(3, rank_ == 0 ? Gradient{&pair} : Gradient{.sparse = &row}); },
              "dense on one rank and sparse on another");
}

}  // namespace
}  // namespace scull::test
