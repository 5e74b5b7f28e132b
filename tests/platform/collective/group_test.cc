#include "paddle/fluid/platform/gpu/gpu_info.h"
#include "tests/platform/collective/rank.h"

namespace scull::test {
namespace {

using collective::kHost;
using collective::Reduction;

constexpr int64_t kCounts[] = {0, 1, 7, 3001};

// Whole numbers, so that sums are exact in any order.
template <typename T = int32_t>
std::vector<T> DataOf(int rank, int64_t count) {
  std::vector<T> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>((i * 31 + rank * 57) % 101 - 50);
  return values;
}

template <typename T>
std::vector<T> Reduced(int ranks, int64_t count, Reduction reduction) {
  std::vector<T> all = DataOf<T>(0, count);
  for (int rank = 1; rank < ranks; ++rank) {
    const std::vector<T> more = DataOf<T>(rank, count);
    for (int64_t i = 0; i < count; ++i) {
      all[i] = reduction == Reduction::kSum   ? all[i] + more[i]
               : reduction == Reduction::kMax ? std::max(all[i], more[i])
                                              : std::min(all[i], more[i]);
    }
  }
  return all;
}

class GroupTest : public RankTest {
 protected:
  template <typename T>
  void CheckReductions(int64_t count, Reduction reduction) {
    const int64_t whole = count * size_;
    const std::vector<T> want = Reduced<T>(size_, whole, reduction);
    Tensor in = Put(DataOf<T>(rank_, whole));
    Tensor part(context_, in.dtype(), {count});
    world_.ReduceScatter(context_, in.data<T>(), part.data<T>(), count, reduction);
    EXPECT_EQ(Get<T>(part),
              std::vector(want.data() + count * rank_, want.data() + count * (rank_ + 1)));

    Tensor out(context_, in.dtype(), {whole});
    for (Tensor* result : {&out, &in}) {
      world_.AllReduce(context_, in.data<T>(), result->data<T>(), whole, reduction);
      EXPECT_EQ(Get<T>(*result), want);
    }
  }
};

TEST_F(GroupTest, Reduces) {
  for (const int64_t count : kCounts) {
    for (const Reduction reduction : {Reduction::kSum, Reduction::kMax, Reduction::kMin}) {
      CheckReductions<float>(count, reduction);
    }
  }
  CheckReductions<double>(70, Reduction::kSum);
  CheckReductions<int32_t>(70, Reduction::kMin);
  CheckReductions<int64_t>(70, Reduction::kMax);
}

TEST_F(GroupTest, GathersEqualAndUnequalParts) {
  for (const int64_t count : kCounts) {
    for (const bool equal : {true, false}) {
      std::vector<int64_t> counts(size_);
      std::vector<int32_t> want;
      for (int rank = 0; rank < size_; ++rank) {
        counts[rank] = equal ? count : count * ((rank + 2) % 3);
        for (const int32_t value : DataOf(rank, counts[rank])) want.push_back(value);
      }
      const Tensor in = Put(DataOf(rank_, counts[rank_]));
      Tensor out(context_, DataType::kInt32, {std::ssize(want)});
      if (equal) {
        world_.AllGather(context_, in.data<int32_t>(), out.data<int32_t>(), count);
      } else {
        world_.AllGather(context_, in.data<int32_t>(), out.data<int32_t>(), counts);
      }
      EXPECT_EQ(Get<int32_t>(out), want);
    }
  }
}

TEST_F(GroupTest, BroadcastsFromEachRank) {
  for (int root = 0; root < size_; ++root) {
    for (const int64_t count : kCounts) {
      Tensor data = Put(DataOf(rank_, count));
      world_.Broadcast(context_, data.data<int32_t>(), count, root);
      EXPECT_EQ(Get<int32_t>(data), DataOf(root, count));
    }
  }
}

TEST_F(GroupTest, PassesMessagesAlong) {
  for (const int64_t count : kCounts) {
    Tensor data = Put(DataOf(rank_, count));
    if (rank_ > 0) world_.Receive(context_, data.data<int32_t>(), count, rank_ - 1);
    if (rank_ + 1 < size_) world_.Send(context_, data.data<int32_t>(), count, rank_ + 1);
    EXPECT_EQ(Get<int32_t>(data), DataOf(0, count));
  }
}

TEST_F(GroupTest, SendsFromTheHostToTheDevice) {
  if (size_ == 1) GTEST_SKIP() << "needs two ranks";
  if (rank_ == 0) world_.Send(kHost, DataOf(0, 9).data(), 9, 1);
  if (rank_ != 1) return;
  Tensor data(context_, DataType::kInt32, {9});
  world_.Receive(context_, data.data<int32_t>(), 9, 0);
  EXPECT_EQ(Get<int32_t>(data), DataOf(0, 9));
}

TEST_F(GroupTest, SplitsByColorAndKey) {
  EXPECT_EQ(world_.local_rank(), rank_);
  for (int round = 0; round < 3; ++round) {  // later rounds reuse what earlier ones left
    collective::Group half = world_.Split(rank_ % 2, /*key=*/-rank_);
    std::vector<int32_t> want;
    for (int rank = size_ - 1; rank >= 0; --rank) {
      if (rank % 2 == rank_ % 2) want.push_back(rank);
    }
    const Tensor in = Put<int32_t>({rank_});
    Tensor out(context_, DataType::kInt32, {half.size()});
    half.AllGather(context_, in.data<int32_t>(), out.data<int32_t>(), 1);
    EXPECT_EQ(Get<int32_t>(out), want);
    EXPECT_EQ(want.at(half.rank()), rank_);
    half.Barrier();
  }
}

TEST_F(GroupTest, RefusesBadArguments) {
  std::vector<float> data(4 * size_);
  float* const x = data.data();
  ExpectError([&] { world_.AllReduce(kHost, x, x, -1, Reduction::kSum); }, "-1 elements");
  ExpectError([&] { world_.AllReduce(kHost, x, x + 1, 2, Reduction::kSum); }, "overlap");
  ExpectError([&] { world_.Broadcast<float>(kHost, nullptr, 1, 0); }, "null");
  ExpectError([&] { world_.Broadcast(kHost, x, 1, size_); }, "no rank");
  ExpectError([&] { world_.Send(kHost, x, 1, rank_); }, "itself");
  ExpectError([&] { world_.AllGather(kHost, x, x, std::vector<int64_t>(size_ + 1)); }, "counts");
  ExpectError([&] { world_.Split(-1); }, "color");
  ExpectError([&] { world_.set_timeout(std::chrono::seconds(0)); }, "positive");
}

TEST_F(GroupTest, RanksThatDisagreeAreToldAndCanGoOn) {
  if (size_ == 1) GTEST_SKIP() << "needs two ranks";
  std::vector<float> data(size_, 1);
  float* const x = data.data();
  ExpectError([&] { world_.AllReduce(kHost, x, x, rank_, Reduction::kSum); }, "count");
  ExpectError([&] { world_.Broadcast(kHost, x, 1, rank_); }, "root");
  ExpectError([&] { rank_ == 0 ? world_.Barrier() : world_.Broadcast(kHost, x, 1, 0); },
              "broadcast where another called barrier");
  if (rank_ == 0) ExpectError([&] { world_.Send(kHost, x, 2, 1); }, "8 bytes");
  if (rank_ == 1) ExpectError([&] { world_.Receive(kHost, x, 1, 0); }, "4 bytes");
  if (rank_ < 2) ExpectError([&] { world_.Send(kHost, x, 1, 1 - rank_); }, "sending too");
  world_.AllReduce(kHost, x, x, 1, Reduction::kSum);
  EXPECT_EQ(*x, size_);
}

#ifdef SCULL_TEST_GPU
TEST_F(GroupTest, UsesNcclIfEachRankHasItsOwnGpu) {
  const GpuInventory gpus = GpuDevices();
  const bool shared = gpus.back_end != "emulator" && std::ssize(gpus.devices) < size_;
  if (size_ == 1 || shared || !collective::Libraries().back().available) {
    GTEST_SKIP() << "needs NCCL, and two ranks with a GPU each";
  }
  CheckReductions<float>(1, Reduction::kSum);
  EXPECT_TRUE(world_.uses_nccl());
}
#endif

}  // namespace
}  // namespace scull::test
