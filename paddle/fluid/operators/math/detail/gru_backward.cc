#include "paddle/fluid/operators/math/detail/band_rows.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/sequence_bands.h"
#include "paddle/fluid/operators/math/jit/gru_kernels.h"

namespace scull::math::detail {

template <typename T>
void GruBackward(const CpuContext& context, Offsets offsets, const Tensor& gate_weight,
                 const Tensor& candidate_weight, const GruTape<T>& tape) {
  const auto& kernels = jit::Get<jit::GruKernels<T>>(context);
  const int64_t size = tape.hidden.columns;
  Scratch scratch(context);
  PackedWeight gates_back(scratch.allocator());
  PackedWeight candidate_back(scratch.allocator());
  gates_back.Pack(context, gate_weight, {.transpose = true});
  candidate_back.Pack(context, candidate_weight, {.transpose = true});
  const int64_t padded = gates_back.padded_width();

  const Bands bands(context, offsets, 1, GemmCost(tape.hidden.rows, size, 3 * size), scratch);
  const StateHistory<T> history = {tape.h0, tape.hidden, tape.options.reverse};
  const bool threaded = bands.walkers() == 1;
  const Matrix<T> memory = TakeMatrix<T>(scratch, bands.walkers() * 2 * bands.max_size(), padded);
  bands.ForEach([&](int64_t /*pass*/, const Band& band, int64_t walker) {
    const Matrix<T> d_state = memory.Rows(2 * walker * bands.max_size(), band.size);
    const Matrix<T> d_reset_state = memory.Rows((2 * walker + 1) * bands.max_size(), band.size);
    LoadStates<T>(band, {}, d_state);

    int64_t rows[Band::kMaxSize];
    for (int64_t step = band.steps() - 1; step >= 0; --step) {
      const int64_t active = band.Rows(step, tape.options.reverse, rows);
      for (int64_t slot = 0; slot < active; ++slot) {
        if (slot + 1 < active) {
          PrefetchRow(rows[slot + 1], tape.gates, tape.d_hidden, tape.d_gates, tape.previous,
                      tape.reset_previous);
        }
        history.Recall(band, slot, step, tape.previous);
        kernels.update_grad(tape, {rows[slot], d_state[slot], nullptr});
      }
      Gemm<T>(context,
              {.a = tape.d_gates.Columns(2 * size, size),
               .b = candidate_back.panels<T>(),
               .c = d_reset_state.Rows(0, active),
               .a_rows = rows},
              threaded);
      for (int64_t slot = 0; slot < active; ++slot) {
        kernels.reset_grad(tape, {rows[slot], d_state[slot], d_reset_state[slot]});
      }
      Gemm<T>(context,
              {.a = tape.d_gates.Columns(0, 2 * size),
               .b = gates_back.panels<T>(),
               .c = d_state.Rows(0, active),
               .addend = d_state,
               .a_rows = rows},
              threaded);
    }
    StoreStates<T>(band, d_state, tape.d_h0);
  });
}

template void GruBackward(const CpuContext&, Offsets, const Tensor&, const Tensor&,
                          const GruTape<float>&);
template void GruBackward(const CpuContext&, Offsets, const Tensor&, const Tensor&,
                          const GruTape<double>&);

}  // namespace scull::math::detail
