#include "paddle/fluid/framework/lod.h"

#include <algorithm>
#include <vector>

namespace scull {
namespace {

void CheckLevel(int level, Offsets offsets) {
  SCULL_ENFORCE(!offsets.empty(), "the offsets of LoD level {} are empty; they must start at 0",
                level);
  SCULL_ENFORCE(offsets[0] == 0, "the offsets of LoD level {} must start at 0, got {}", level,
                offsets[0]);
  const auto drop = std::is_sorted_until(offsets.begin(), offsets.end());
  SCULL_ENFORCE(drop == offsets.end(),
                "the offsets of LoD level {} must not decrease, but {} follows {} at position {}",
                level, *drop, drop[-1], drop - offsets.begin());
}

}  // namespace

Lod::Lod(std::initializer_list<std::initializer_list<int64_t>> levels)
    : Lod(std::vector<Offsets>(levels.begin(), levels.end())) {}

Lod::Lod(std::span<const Offsets> levels, Allocator& allocator)
    : levels_(static_cast<int>(levels.size())) {
  SCULL_ENFORCE(levels.size() <= kMaxLevels, "a LoD has at most {} levels, got {}", kMaxLevels,
                levels.size());
  if (levels.empty()) return;
  size_t size = levels.size() + 1;
  for (int level = 0; level < levels_; ++level) {
    CheckLevel(level, levels[level]);
    size += levels[level].size();
  }
  host_ = allocator.Allocate(size * sizeof(int64_t));
  auto* entries = reinterpret_cast<int64_t*>(host_.data());
  entries[0] = levels_ + 1;
  for (int level = 0; level < levels_; ++level) {
    const Offsets offsets = levels[level];
    entries[level + 1] =
        std::copy(offsets.begin(), offsets.end(), entries + entries[level]) - entries;
  }
}

void Lod::CheckCovers(int64_t rows) const {
  for (int level = 0; level < levels_; ++level) {
    const bool last = level + 1 == levels_;
    const int64_t items = last ? rows : std::ssize((*this)[level + 1]) - 1;
    SCULL_ENFORCE((*this)[level].back() == items,
                  "the offsets of LoD level {} end at {}, but there are {} {}", level,
                  (*this)[level].back(), items, last ? "rows" : "sequences in the next level");
  }
}

Lod Lod::WithDeviceCopy(const DeviceContext& context) const {
  if (empty() || context.place().is_cpu()) return *this;
  Lod copy = *this;
  const int64_t bytes = table()[levels_] * int64_t{sizeof(int64_t)};
  copy.device_ = context.allocator().Allocate(bytes);
  context.Copy({copy.device_.data(), context.place(), table(), Place::Cpu(), bytes});
  return copy;
}

const int64_t* Lod::OnDevice(int level, const DeviceContext& context, Scratch& scratch) const {
  if (device_.owner() != nullptr && device_.owner()->place() == context.place()) {
    return reinterpret_cast<const int64_t*>(device_.data()) + table()[level];
  }
  return scratch.Upload((*this)[level]);
}

bool Lod::operator==(const Lod& other) const {
  if (levels_ != other.levels_) return false;
  return table() == other.table() || std::equal(table(), table() + table()[levels_], other.table(),
                                                other.table() + other.table()[levels_]);
}

std::string ToString(const Lod& lod) {
  constexpr size_t kShown = 8;
  std::string text;
  for (int level = 0; level < lod.levels(); ++level) {
    const Offsets offsets = lod[level];
    text += level == 0 ? "{0" : ", {0";
    for (size_t i = 1; i < std::min(offsets.size(), kShown); ++i) {
      text += fmt::format(", {}", offsets[i]);
    }
    text += offsets.size() > kShown ? fmt::format(", ..., {}}}", offsets.back()) : "}";
  }
  return fmt::format("{{{}}}", text);
}

}  // namespace scull
