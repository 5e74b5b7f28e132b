#include "paddle/fluid/platform/gpu/staging.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/platform/integer_math.h"

namespace scull::gpu {

void QueueCopy(void* stream, runtime::Direction direction, const Transfer& transfer) {
  auto* to = static_cast<std::byte*>(transfer.to);
  const auto* from = static_cast<const std::byte*>(transfer.from);
  const auto [least, most] = std::minmax(transfer.to_stride, transfer.from_stride);
  if (least == transfer.row_bytes && most == transfer.row_bytes) {
    runtime::Copy(stream, direction, to, 0, from, 0, transfer.rows * transfer.row_bytes, 1);
  } else if (least >= transfer.row_bytes && most <= runtime::kMaxStride) {
    runtime::Copy(stream, direction, to, transfer.to_stride, from, transfer.from_stride,
                  transfer.row_bytes, transfer.rows);
  } else {
    for (int64_t row = 0; row < transfer.rows; ++row) {
      runtime::Copy(stream, direction, to + row * transfer.to_stride, 0,
                    from + row * transfer.from_stride, 0, transfer.row_bytes, 1);
    }
  }
}

void UploadThrough(void* stream, std::byte* pinned, const Transfer& transfer) {
  const auto* from = static_cast<const std::byte*>(transfer.from);
  for (int64_t row = 0; row < transfer.rows; ++row) {
    std::memcpy(pinned + row * transfer.row_bytes, from + row * transfer.from_stride,
                transfer.row_bytes);
  }
  Transfer staged = transfer;
  staged.from = pinned;
  staged.from_stride = transfer.row_bytes;
  QueueCopy(stream, runtime::Direction::kUpload, staged);
}

void Staging::Upload(const Transfer& transfer) {
  auto* to = static_cast<std::byte*>(transfer.to);
  const auto* from = static_cast<const std::byte*>(transfer.from);
  // Whole rows while they fit in a chunk, and pieces of one row if they do not.
  const int64_t batch = std::max<int64_t>(1, kChunkBytes / transfer.row_bytes);
  const std::lock_guard lock(mutex_);
  for (int64_t row = 0; row < transfer.rows; row += batch) {
    const int64_t rows = std::min(batch, transfer.rows - row);
    for (int64_t start = 0; start < transfer.row_bytes; start += kChunkBytes) {
      const int64_t width = std::min(kChunkBytes, transfer.row_bytes - start);
      UploadThrough(stream_, Take(rows * width),
                    {to + row * transfer.to_stride + start, transfer.to_place,
                     from + row * transfer.from_stride + start, Place::Cpu(), width, rows,
                     transfer.to_stride, transfer.from_stride});
    }
  }
}

std::byte* Staging::Take(int64_t bytes) {
  if (chunks_.empty() || used_ + bytes > kChunkBytes) {
    if (!chunks_.empty()) runtime::RecordEvent(chunks_.back().drained.get(), stream_);
    if (chunks_.size() < kChunks) {
      chunks_.reserve(kChunks);
      chunks_.push_back({runtime::AllocatePinned(kChunkBytes), runtime::CreateEvent()});
    } else {
      runtime::WaitForEvent(chunks_.front().drained.get());
      std::rotate(chunks_.begin(), chunks_.begin() + 1, chunks_.end());
    }
    used_ = 0;
  }
  std::byte* taken = static_cast<std::byte*>(chunks_.back().memory.get()) + used_;
  used_ += RoundUp(bytes, Allocator::kAlignment);
  return taken;
}

}  // namespace scull::gpu
