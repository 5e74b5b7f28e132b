#include "paddle/fluid/training/together.h"

#include <exception>

namespace scull::training {

using collective::kHost;

void Together(collective::Group& group, FunctionRef<void()> work) {
  if (group.size() == 1) return work();
  int32_t culprit = group.rank();
  ErrorCode code = ErrorCode::kUnavailable;
  std::string message;
  std::exception_ptr foreign;  // the caller's own kind of exception, which it gets back
  try {
    work();
    culprit = group.size();
  } catch (const Error& error) {
    code = error.code();
    message = error.what();
  } catch (const std::exception& error) {
    foreign = std::current_exception();
    message = error.what();
  } catch (...) {
    foreign = std::current_exception();
    if (!foreign) throw;  // the thread is being cancelled
    message = "it was stopped by its caller";
  }
  group.AllReduce(kHost, &culprit, &culprit, 1, collective::Reduction::kMin);
  if (culprit == group.size()) return;

  int64_t head[] = {static_cast<int64_t>(code), std::ssize(message)};
  group.Broadcast(kHost, head, std::ssize(head), culprit);
  message.resize(head[1]);
  group.Broadcast(kHost, message.data(), head[1], culprit);
  if (foreign) std::rethrow_exception(foreign);
  if (culprit > 0) message = fmt::format("rank {}: {}", culprit, message);
  throw Error(static_cast<ErrorCode>(head[0]), message);
}

void Broadcast(collective::Group& group, Tensor* tensor) {
  group.Broadcast(kHost, tensor->raw_data(), tensor->bytes(), /*root=*/0);
}

}  // namespace scull::training
