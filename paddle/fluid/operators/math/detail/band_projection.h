// Internal: feeds a recurrent cell on the CPU.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/sequence_bands.h"

namespace scull::math::detail {

// Gives each step of a band its rows of `input` [weight] + bias, with each gate padded to whole
// vectors. It works a few steps ahead: enough rows to fill the GEMM's tiles, and so few that they
// never leave the cache.
template <typename T>
struct BandProjection {
  static constexpr int64_t kRowsAhead = 48;

  // The rows that `buffer` needs.
  static int64_t BufferRows(const Bands& bands) { return kRowsAhead + bands.max_size(); }

  // Calls `run_step(step, gates, rows)` for each step in turn. Slot i has row i of `gates`, which
  // the call may overwrite, and row rows[i] of the input.
  template <typename RunStep>
  void ForEachStep(const Band& band, bool reverse, const RunStep& run_step) const {
    int64_t rows[kRowsAhead + Band::kMaxSize];
    for (int64_t step = 0; step < band.steps();) {
      int64_t count = 0;
      for (int64_t ahead = step; ahead < band.steps() && count < kRowsAhead; ++ahead) {
        count += band.Rows(ahead, reverse, rows + count);
      }
      Project(rows, buffer.Rows(0, count));
      for (int64_t done = 0; done < count; ++step) {
        const int64_t active = band.Active(step);
        run_step(step, buffer.Rows(done, active), rows + done);
        done += active;
      }
    }
  }

  const CpuContext& context;
  Matrix<const T> input;
  const PackedWeight& weight;  // if it is not defined, the input is projected already
  const PackedWeight& bias;
  int64_t gate_count;
  Matrix<T> buffer;
  bool threaded;

 private:
  void Project(const int64_t* rows, Matrix<T> gates) const {
    const T* const offsets = bias.row<T>();
    if (weight.defined()) {
      return Gemm<T>(context,
                     {.a = input,
                      .b = weight.panels<T>(),
                      .c = gates,
                      .addend = {.data = offsets},
                      .a_rows = rows},
                     threaded);
    }
    const auto& kernels = jit::Get<jit::GemmKernels<T>>(context);
    const int64_t size = input.columns / gate_count;
    const int64_t padded = gates.columns / gate_count;
    for (int64_t i = 0; i < gates.rows; ++i) {
      for (int64_t gate = 0; gate < gate_count; ++gate) {
        kernels.pad_and_add(input[rows[i]] + gate * size,
                            offsets != nullptr ? offsets + gate * padded : nullptr,
                            gates[i] + gate * padded, size);
      }
    }
  }
};

}  // namespace scull::math::detail
