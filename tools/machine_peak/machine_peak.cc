#include "tools/machine_peak/machine_peak.h"

#include <atomic>
#include <vector>

#include "paddle/fluid/framework/tensor.h"
#include "tools/machine_peak/fma_kernels.h"
#include "tools/machine_peak/stopwatch.h"

namespace scull::bench {
namespace {

constexpr int kTries = 5;

double PeakFlops(const CpuContext& context) {
  constexpr int64_t kRounds = 1 << 20;
  const auto& kernels = math::jit::Get<math::jit::FmaKernels>(context);
  std::atomic<int64_t> flops;
  const double seconds = BestSeconds(context, 2 * kTries, [&] {
    flops = 0;
    context.RunTasks(context.threads(), [&](int64_t /*task*/, int /*thread*/) {
      float result = 0;
      flops += kernels.spin(kRounds, &result);
    });
  });
  return static_cast<double>(flops) / seconds;
}

double PeakBytes(const DeviceContext& context) {
  const bool gpu = context.place().is_gpu();
  const int64_t bytes = int64_t{gpu ? 256 : 128} << 20;
  const int copies = gpu ? 4 : 1;  // for each wait, which on a GPU takes time of its own
  // Memory that was never written may all be one page of zeros.
  const std::vector<uint8_t> ones(bytes, 1);
  const Tensor from = Tensor::Borrow(ones.data(), {bytes}).CopyTo(context, context.place());
  Tensor to;
  const double seconds = BestSeconds(context, kTries, [&] {
    for (int i = 0; i < copies; ++i) from.CopyTo(context, context.place(), &to);
  });
  return 2 * static_cast<double>(copies * bytes) / seconds;
}

}  // namespace

MachinePeak MeasurePeak(const DeviceContext& context) {
  const bool cpu = context.place().is_cpu();
  return {cpu ? PeakFlops(static_cast<const CpuContext&>(context)) : 0, PeakBytes(context)};
}

}  // namespace scull::bench
