#include "paddle/fluid/operators/math/detail/band_projection.h"
#include "paddle/fluid/operators/math/detail/band_rows.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/rnn_cells.h"
#include "paddle/fluid/operators/math/jit/rnn_kernels.h"

namespace scull::math::detail {
namespace {

template <typename T>
int64_t WalkerElements(const Bands& bands, int64_t padded, int64_t columns) {
  return bands.max_size() * (padded + columns) + BandProjection<T>::BufferRows(bands) * columns;
}

template <typename T>
void Walk(const CpuContext& context, const Tensor& input, const RnnPass& pass, const Bands& bands,
          const Band& band, T* memory) {
  const auto& kernels = jit::Get<jit::RnnKernels<T>>(context);
  const PackedLstm& weights = pass.weights->products;
  const Panels<const T> hidden_weight = weights.gates.panels<T>();
  const Matrix<const T> hidden_bias = {.data = pass.weights->hidden_bias.row<T>()};
  const int64_t size = weights.gates.width();
  const int64_t padded = weights.gates.padded_width();
  const int64_t columns = GateCount(pass.cell) * padded;
  const bool threaded = bands.walkers() == 1;

  const Matrix<T> state = {memory, band.size, padded, padded};
  const Matrix<T> recurrent = {state[band.size], band.size, columns, columns};
  const Matrix<T> buffer = {recurrent[band.size], BandProjection<T>::BufferRows(bands), columns,
                            columns};
  LoadStates<T>(band, MatrixOrNone<T>(pass.h0), state);

  const BandProjection<T> feed = {context,      input.matrix<T>(),    weights.input,
                                  weights.bias, GateCount(pass.cell), buffer,
                                  threaded};
  const Matrix<T> hidden = pass.hidden->matrix<T>();
  const Matrix<T> saved = MatrixOrNone<T>(pass.gates);
  feed.ForEachStep(band, pass.reverse, [&](int64_t /*step*/, Matrix<T> a, const int64_t* rows) {
    const Matrix<T> h = state.Rows(0, a.rows);
    const Matrix<T> b = recurrent.Rows(0, a.rows);
    Gemm<T>(context, {h, hidden_weight, b, hidden_bias}, threaded);
    kernels.update(pass.cell, a, b, h);
    SaveRows<T>(h, 1, rows, hidden);
    if (saved.data == nullptr) return;
    SaveRows<T>(a, 3, rows, saved.Columns(0, 3 * size));
    SaveRows<T>(b.Columns(2 * padded, padded), 1, rows, saved.Columns(3 * size, size));
  });
  StoreStates<T>(band, state, MatrixOrNone<T>(pass.last_hidden));
}

}  // namespace

void RnnForward(const CpuContext& context, const RecurrentInput& input,
                std::span<const RnnPass> passes) {
  const PackedLstm& weights = passes[0].weights->products;
  const int64_t padded = weights.gates.padded_width();
  const int64_t columns = GateCount(passes[0].cell) * padded;
  const int64_t cost = GemmCost(input.steps(), columns, padded + weights.input.depth());
  Scratch scratch(context);
  const Bands bands(context, input.lod[0], std::ssize(passes), std::ssize(passes) * cost, scratch,
                    input.time_major);
  VisitFloat(input.rows.dtype(), [&]<typename T>() {
    const Matrix<T> memory =
        TakeMatrix<T>(scratch, bands.walkers(), WalkerElements<T>(bands, padded, columns));
    bands.ForEach([&](int64_t pass, const Band& band, int64_t walker) {
      Walk(context, input.rows, passes[pass], bands, band, memory[walker]);
    });
  });
}

template <typename T>
void RnnBackward(const CpuContext& context, Offsets offsets, const Tensor& hidden_weight,
                 const RnnTape<T>& tape) {
  const auto& kernels = jit::Get<jit::RnnKernels<T>>(context);
  const StateHistory<T> history = {tape.h0, tape.hidden, tape.reverse};
  Scratch scratch(context);
  PackedWeight weight(scratch.allocator());
  weight.Pack(context, hidden_weight);

  const Bands bands(context, offsets, 1, GemmCost(tape.hidden.rows, weight.width(), weight.depth()),
                    scratch);
  const Matrix<T> d_states =
      TakeMatrix<T>(scratch, bands.walkers() * bands.max_size(), weight.padded_width());
  bands.ForEach([&](int64_t /*pass*/, const Band& band, int64_t walker) {
    const Matrix<T> d_state = d_states.Rows(walker * bands.max_size(), band.size);
    LoadStates<T>(band, tape.d_last_hidden, d_state);
    int64_t rows[Band::kMaxSize];
    for (int64_t step = band.steps() - 1; step >= 0; --step) {
      const int64_t active = band.Rows(step, tape.reverse, rows);
      for (int64_t slot = 0; slot < active; ++slot) {
        history.Recall(band, slot, step, tape.previous);
        kernels.update_grad(tape, rows[slot], d_state[slot]);
      }
      Gemm<T>(context,
              {.a = tape.d_b,
               .b = weight.panels<T>(),
               .c = d_state.Rows(0, active),
               .addend = d_state,
               .a_rows = rows},
              bands.walkers() == 1);
    }
    StoreStates<T>(band, d_state, tape.d_h0);
  });
}

template void RnnBackward(const CpuContext&, Offsets, const Tensor&, const RnnTape<float>&);
template void RnnBackward(const CpuContext&, Offsets, const Tensor&, const RnnTape<double>&);

}  // namespace scull::math::detail
