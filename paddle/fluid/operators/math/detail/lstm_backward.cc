#include "paddle/fluid/operators/math/detail/band_rows.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/lstm_kernels.h"

namespace scull::math::detail {

template <typename T>
void LstmBackward(const CpuContext& context, Offsets offsets, const LstmParameters& parameters,
                  const LstmTape<T>& tape) {
  const auto& kernels = jit::Get<jit::LstmKernels<T>>(context);
  const int64_t size = tape.cell.columns;
  const int64_t width = tape.hidden.columns;
  const bool reverse = tape.options.reverse;
  const StateHistory<T> hidden = {tape.h0, tape.hidden, reverse};
  const StateHistory<T> cell = {tape.c0, tape.cell, reverse};
  Scratch scratch(context);
  PackedWeight gates_back(scratch.allocator());
  PackedWeight projection_back(scratch.allocator());
  gates_back.Pack(context, parameters.weight, {.transpose = true});
  projection_back.PackIfDefined(context, parameters.projection_weight, {.transpose = true});

  const Bands bands(context, offsets, 1, GemmCost(tape.hidden.rows, width, 4 * size), scratch);
  const bool threaded = bands.walkers() == 1;
  const int64_t slots = bands.walkers() * bands.max_size();
  const Matrix<T> d_states = TakeMatrix<T>(scratch, slots, gates_back.padded_width());
  const Matrix<T> d_cells = TakeMatrix<T>(scratch, slots, size);
  const Matrix<T> d_outputs =
      tape.projects ? TakeMatrix<T>(scratch, slots, projection_back.padded_width()) : d_states;
  bands.ForEach([&](int64_t /*pass*/, const Band& band, int64_t walker) {
    const Matrix<T> d_state = d_states.Rows(walker * bands.max_size(), band.size);
    const Matrix<T> d_cell = d_cells.Rows(walker * bands.max_size(), band.size);
    const Matrix<T> d_output = d_outputs.Rows(walker * bands.max_size(), band.size);
    LoadStates<T>(band, tape.d_last_hidden, d_state);
    LoadStates<T>(band, tape.d_last_cell, d_cell);

    int64_t rows[Band::kMaxSize];
    for (int64_t step = band.steps() - 1; step >= 0; --step) {
      const int64_t active = band.Rows(step, reverse, rows);
      for (int64_t slot = 0; slot < active; ++slot) {
        hidden.Recall(band, slot, step, tape.previous);
        kernels.hidden_grad(tape, rows[slot], d_state[slot]);
      }
      if (tape.projects) {
        Gemm<T>(context, {d_state, projection_back.panels<T>(), d_output.Rows(0, active)},
                threaded);
      }
      for (int64_t slot = 0; slot < active; ++slot) {
        kernels.update_grad(
            tape, {rows[slot], cell.Before(band, slot, step), d_output[slot], d_cell[slot]});
      }
      Gemm<T>(context,
              {.a = tape.d_gates,
               .b = gates_back.panels<T>(),
               .c = d_state.Rows(0, active),
               .a_rows = rows},
              threaded);
    }
    StoreStates<T>(band, d_state, tape.d_h0);
    StoreStates<T>(band, d_cell, tape.d_c0);
  });
}

template void LstmBackward(const CpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<float>&);
template void LstmBackward(const CpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<double>&);

}  // namespace scull::math::detail
