#include <atomic>
#include <chrono>
#include <filesystem>
#include <thread>
#include <vector>

#include "paddle/fluid/platform/dynload/openblas.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using dynload::OpenBlas;
using dynload::SharedLibrary;

struct Absent {
  static constexpr const char* kName = "Absent";
  static Absent Load() { return {SharedLibrary({"libabsent.so.2", "libabsent.so.1"}).file()}; }

  std::string description;
};

int64_t CountThreads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(Dynload, AnAbsentLibraryHasAStatusAndFailsOnlyWhenRequired) {
  const dynload::LibraryStatus status = dynload::Status<Absent>();
  EXPECT_FALSE(status.available);
  EXPECT_NE(status.detail.find("libabsent.so.1"), std::string::npos);
  ExpectError({"cannot use Absent", "libabsent.so.2", "libabsent.so.1"},
              [] { dynload::Require<Absent>(); });
}

TEST(Dynload, OpensTheFirstFileThatLoadsAndNamesAMissingSymbol) {
  const SharedLibrary library({"libabsent.so.1", FAKE_OPENBLAS});
  EXPECT_EQ(library.file(), FAKE_OPENBLAS);
  EXPECT_TRUE(SharedLibrary({FAKE_OPENBLAS}).was_open());
  void (*function)() = nullptr;
  ExpectError({"lacks cblas_sgemm"}, [&] { library.Bind("cblas_sgemm", &function); });
}

TEST(Dynload, RejectsAnOpenBlasThatItCannotCall) {
  const SharedLibrary library({FAKE_OPENBLAS});
  void (*pose_as)(int parallel, const char* config) = nullptr;
  library.Bind("pose_as", &pose_as);
  const auto load = [&] { OpenBlas::From(library); };

  pose_as(0, "OpenBLAS SINGLE_THREADED");
  ExpectError({"is the serial build", "install the pthread build"}, load);
  pose_as(1, "OpenBLAS USE64BITINT");
  ExpectError({"64-bit sizes"}, load);
#if defined(__x86_64__)  // no current CPU has 3DNow!
  pose_as(1, "OpenBLAS DYNAMIC_ARCH Opteron");
  ExpectError({"3DNow!", "OPENBLAS_CORETYPE=Prescott"}, load);
#endif
}

TEST(Dynload, OpenBlasWorksAndKeepsNoThreads) {
  std::thread([] {}).join();  // a sanitizer starts a thread of its own beside the first one
  const int64_t before = CountThreads();
  ASSERT_TRUE(dynload::Status<OpenBlas>().available) << dynload::Status<OpenBlas>().detail;

  constexpr int kSize = 256;  // enough for OpenBLAS to want threads
  const std::vector<float> ones(size_t{kSize} * kSize, 1);
  std::vector<float> product(ones.size());
  dynload::Require<OpenBlas>().float32.gemm(
      dynload::cblas::kRowMajor, dynload::cblas::kNoTranspose, dynload::cblas::kNoTranspose, kSize,
      kSize, kSize, 1, ones.data(), kSize, ones.data(), kSize, 0, product.data(), kSize);
  EXPECT_EQ(product.back(), kSize);

  // A thread stays listed for a moment after it has been joined.
  for (int wait = 0; wait < 1000 && CountThreads() > before; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_LE(CountThreads(), before);
}

TEST(Dynload, OpenBlasAdmitsNoMoreCallersThanItHasBuffersFor) {
  OpenBlas blas = dynload::Require<OpenBlas>();
  EXPECT_GE(blas.max_callers, 25);
  blas.max_callers = 2;
  std::atomic<int> inside = 0;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const OpenBlas::Turn turn(blas);
      EXPECT_LE(++inside, 2);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      --inside;
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Dynload, ListsOpenBlasFirst) {
  const dynload::LibraryStatus first = dynload::Libraries().at(0);
  EXPECT_EQ(first.name, "OpenBLAS");
  EXPECT_NE(first.detail.find("libopenblas"), std::string::npos);
}

}  // namespace
}  // namespace scull::test
