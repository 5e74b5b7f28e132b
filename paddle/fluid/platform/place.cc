#include "paddle/fluid/platform/place.h"

#include <charconv>

namespace scull {

Place Place::Parse(std::string_view text) {
  if (text == "cpu") return Cpu();
  if (text == "gpu") return Gpu();
  if (constexpr std::string_view kPrefix = "gpu:"; text.starts_with(kPrefix)) {
    int index = -1;
    const char* end = text.data() + text.size();
    const char* stop = std::from_chars(text.data() + kPrefix.size(), end, index).ptr;
    if (stop == end && index >= 0) return Gpu(index);
  }
  Fail(ErrorCode::kInvalidArgument, "unknown device '{}'; expected cpu, gpu or gpu:N", text);
}

std::string ToString(Place place) {
  return place.is_cpu() ? "cpu" : fmt::format("gpu:{}", place.index());
}

}  // namespace scull
