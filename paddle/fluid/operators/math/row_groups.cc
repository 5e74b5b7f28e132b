#include "paddle/fluid/operators/math/detail/row_groups.h"

#include <algorithm>
#include <array>
#include <utility>

namespace scull::math::detail {
namespace {

struct Entry {
  int64_t id;
  int64_t position;
};

constexpr bool operator<(const Entry& a, const Entry& b) {
  return a.id != b.id ? a.id < b.id : a.position < b.position;
}

template <typename Id>
std::span<Entry> ListEntries(std::span<const Id> ids, const GroupOptions& options,
                             Scratch& scratch) {
  const std::span<Entry> entries = scratch.TakeHost<Entry>(std::ssize(ids));
  size_t count = 0;
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    const int64_t id = ids[i];
    if (IsPadding(id, options.padding_idx)) continue;
    SCULL_ENFORCE(id >= 0 && id < options.height, fmt::runtime(options.message), id, i,
                  options.height);
    entries[count++] = {id, i};
  }
  return entries.first(count);
}

// A radix sort from the lowest digit, over the bits that any id has set.
std::span<Entry> Sorted(std::span<Entry> entries, Scratch& scratch) {
  constexpr int kDigitBits = 11;
  constexpr size_t kShortList = 256;  // clearing the counters would cost more than comparing
  if (std::is_sorted(entries.begin(), entries.end())) return entries;
  if (entries.size() < kShortList) {
    std::sort(entries.begin(), entries.end());
    return entries;
  }
  uint64_t bits = 0;
  for (const Entry& entry : entries) bits |= entry.id;
  std::span<Entry> spare = scratch.TakeHost<Entry>(std::ssize(entries));
  for (int shift = 0; bits != 0; shift += kDigitBits, bits >>= kDigitBits) {
    std::array<int64_t, 1 << kDigitBits> next = {};
    const auto slot = [&](const Entry& entry) -> int64_t& {
      return next[(entry.id >> shift) & (std::ssize(next) - 1)];
    };
    for (const Entry& entry : entries) ++slot(entry);
    int64_t start = 0;
    for (int64_t& count : next) start += std::exchange(count, start);
    for (const Entry& entry : entries) spare[slot(entry)++] = entry;
    std::swap(entries, spare);
  }
  return entries;
}

}  // namespace

RowGroups<Occurrences> GroupRows(const CpuContext& /*context*/, const Tensor& ids,
                                 const GroupOptions& options, Scratch& scratch) {
  std::span<Entry> entries;
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    entries = Sorted(ListEntries(ids.values<Id>(), options, scratch), scratch);
  });
  const int64_t size = std::ssize(entries);
  const std::span<int64_t> distinct = scratch.TakeHost<int64_t>(size);
  const std::span<int64_t> starts = scratch.TakeHost<int64_t>(size + 1);
  const std::span<int64_t> positions = scratch.TakeHost<int64_t>(size);
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i) {
    // Written for every entry and kept for the first of a run, since a branch would be a coin toss.
    distinct[count] = entries[i].id;
    starts[count] = i;
    count += static_cast<int64_t>(i == 0 || entries[i].id != entries[i - 1].id);
    positions[i] = entries[i].position;
  }
  starts[count] = size;
  return {count, distinct.data(), {starts.first(count + 1), positions}};
}

}  // namespace scull::math::detail
