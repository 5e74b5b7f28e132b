// Internal: scalar work that is written once for all devices.
//
// A body is a struct with a SCULL_HOST_DEVICE call operator that takes an Item. If it checks its
// data it returns a Fault, whose values its `kMessage` formats. On a GPU the work goes on after a
// fault, so the body must leave values that are safe to use. NAME.cu includes item_loop_gpu.h and
// instantiates the loop for each body.
#pragma once

#include "paddle/fluid/platform/cpu_context.h"
#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

struct Items {
  int64_t rows;
  int64_t columns = 1;
};

struct Item {
  int64_t row;
  int64_t column;
  int64_t index;  // row * columns + column
};

struct Fault {
  bool found = false;
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
};

template <typename Body>
inline constexpr bool kChecksData = requires {
  Body::kMessage;
};

// The cost of an item that takes a logarithm or two, in the unit of CpuOptions::grain.
inline constexpr int64_t kTranscendentalCost = 64;

// Calls `body` for each item, in any order.
template <typename Body>
void ForEachItem(const CpuContext& context, Items items, int64_t item_cost, const Body& body) {
  if (items.columns == 0) return;
  context.ParallelFor(items.rows * items.columns, item_cost, [&](int64_t begin, int64_t end) {
    for (Item item = {begin / items.columns, begin % items.columns, begin}; item.index != end;
         ++item.index) {
      if constexpr (kChecksData<Body>) {
        const Fault fault = body(item);
        SCULL_ENFORCE(!fault.found, Body::kMessage, fault.a, fault.b, fault.c);
      } else {
        body(item);
      }
      if (++item.column == items.columns) item = {item.row + 1, 0, item.index};
    }
  });
}

template <typename Body>
void ForEachItem(const GpuContext& context, Items items, int64_t item_cost, const Body& body);

}  // namespace scull::math::detail
