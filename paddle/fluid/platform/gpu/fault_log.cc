#include "paddle/fluid/platform/gpu/fault_log.h"

namespace scull::gpu {
namespace {

// The pinned twin of the record.
struct Mirror {
  FaultRecord fetched;
  FaultRecord blank;
};

}  // namespace

FaultSink FaultLog::Sink(std::string_view label, std::string_view message) {
  const std::lock_guard lock(mutex_);
  if (record_.data() == nullptr) {
    mirror_ = runtime::AllocatePinned(sizeof(Mirror));
    new (mirror_.get()) Mirror{};
    record_ = memory_.Allocate(sizeof(FaultRecord));
    ClearRecord();
  }
  return {reinterpret_cast<FaultRecord*>(record_.data()), Number(message), Number(label)};
}

void FaultLog::WaitAndCheck() {
  std::unique_lock lock(mutex_);
  if (record_.data() == nullptr) {
    lock.unlock();
    return runtime::WaitForStream(stream_);
  }
  FaultRecord& fault = static_cast<Mirror*>(mirror_.get())->fetched;
  runtime::Copy(stream_, runtime::Direction::kDownload, &fault, 0, record_.data(), 0, sizeof(fault),
                1);
  runtime::WaitForStream(stream_);
  if (fault.message == 0) return;

  ClearRecord();
  const std::string& label = texts_.at(fault.label - 1);
  Fail(ErrorCode::kInvalidArgument, "{}{}{}", label, label.empty() ? "" : ": ",
       fmt::format(fmt::runtime(texts_.at(fault.message - 1)), fault.values[0], fault.values[1],
                   fault.values[2]));
}

int32_t FaultLog::Number(std::string_view text) {
  if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
  texts_.emplace_back(text);
  return numbers_.emplace(text, static_cast<int32_t>(texts_.size())).first->second;
}

void FaultLog::ClearRecord() {
  runtime::Copy(stream_, runtime::Direction::kUpload, record_.data(), 0,
                &static_cast<Mirror*>(mirror_.get())->blank, 0, sizeof(FaultRecord), 1);
}

}  // namespace scull::gpu
