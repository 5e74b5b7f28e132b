#include "paddle/fluid/platform/cpu_context.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/platform/integer_math.h"

namespace scull {
namespace {

Isa ChooseIsa(std::optional<Isa> wanted) {
  const std::span<const Isa> supported = SupportedIsas();
  if (!wanted) return supported.back();
  if (std::find(supported.begin(), supported.end(), *wanted) == supported.end()) {
    Fail(ErrorCode::kUnavailable, "this CPU cannot run {}; its best instruction set is {}",
         ToString(*wanted), ToString(supported.back()));
  }
  return *wanted;
}

}  // namespace

CpuContext::CpuContext(const CpuOptions& options)
    : DeviceContext({std::shared_ptr<void>(), &AlignedAllocator()}),
      isa_(ChooseIsa(options.isa)),
      grain_(std::max<int64_t>(options.grain, 1)),
      pool_(options.threads != 0 ? options.threads : AvailableCpus()) {}

int CpuContext::ThreadsFor(int64_t cost) const {
  return static_cast<int>(std::clamp<int64_t>(cost / grain_, 1, threads()));
}

void CpuContext::ParallelFor(int64_t count, int64_t item_cost,
                             FunctionRef<void(int64_t, int64_t)> body) const {
  if (count <= 0) return;
  // A few ranges for each thread let the others take over from one that is held up.
  const int64_t most = threads() > 1 ? std::min(count, int64_t{4} * threads()) : 1;
  int64_t ranges = std::min(most, count / CeilDiv(grain_, std::max<int64_t>(item_cost, 1)));
  if (ranges <= 1) return body(0, count);
  if (ranges > threads()) ranges -= ranges % threads();
  pool_.Run(ranges, [&](int64_t range, int /*thread*/) {
    body(PartStart(count, ranges, range), PartStart(count, ranges, range + 1));
  });
}

void CpuContext::Copy(const Transfer& transfer) const {
  SCULL_ENFORCE(transfer.to_place.is_cpu() && transfer.from_place.is_cpu(),
                "a copy from {} to {} needs a GPU context", transfer.from_place, transfer.to_place);
  auto* to = static_cast<std::byte*>(transfer.to);
  const auto* from = static_cast<const std::byte*>(transfer.from);
  if (transfer.row_bytes == 0) return;
  if (transfer.rows == 1) {
    // One run is cut at pages. Each 4 bytes count as an element.
    constexpr int64_t kPage = 4096;
    ParallelFor(CeilDiv(transfer.row_bytes, kPage), kPage / 4, [&](int64_t begin, int64_t end) {
      const int64_t bytes = std::min(end * kPage, transfer.row_bytes) - begin * kPage;
      std::memcpy(to + begin * kPage, from + begin * kPage, bytes);
    });
    return;
  }
  ParallelFor(transfer.rows, transfer.row_bytes / 4, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::memcpy(to + row * transfer.to_stride, from + row * transfer.from_stride,
                  transfer.row_bytes);
    }
  });
}

}  // namespace scull
