#include "paddle/fluid/operators/math/detail/band_projection.h"
#include "paddle/fluid/operators/math/detail/band_rows.h"
#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/lstm_kernels.h"

namespace scull::math::detail {
namespace {

template <typename T>
int64_t WalkerElements(const Bands& bands, const PackedLstm& weights) {
  const int64_t padded = weights.gates.padded_width();
  return bands.max_size() * (2 * padded + weights.projection.padded_width()) +
         BandProjection<T>::BufferRows(bands) * 4 * padded;
}

template <typename T>
void Walk(const CpuContext& context, const Tensor& input, const LstmPass& pass, const Bands& bands,
          const Band& band, T* memory) {
  const auto& kernels = jit::Get<jit::LstmKernels<T>>(context);
  const PackedLstm& weights = *pass.weights;
  const bool projects = weights.projection.defined();
  const Panels<const T> gate_weight = weights.gates.panels<T>();
  const int64_t padded = weights.gates.padded_width();
  const int64_t projected_width = weights.projection.padded_width();
  const bool threaded = bands.walkers() == 1;

  const Matrix<T> cell = {memory, band.size, padded, padded};
  const Matrix<T> output = {cell[band.size], band.size, padded, padded};
  const Matrix<T> projected = {output[band.size], band.size, projected_width, projected_width};
  const Matrix<T> buffer = {projected[band.size], BandProjection<T>::BufferRows(bands), 4 * padded,
                            4 * padded};
  const Matrix<T> state = projects ? projected : output;
  LoadStates<T>(band, MatrixOrNone<T>(pass.h0), state);
  LoadStates<T>(band, MatrixOrNone<T>(pass.c0), cell);

  const BandProjection<T> feed = {context, input.matrix<T>(), weights.input, weights.bias, 4,
                                  buffer,  threaded};
  const T* const peepholes = PeepholesOf<T>(weights);
  const Matrix<T> hidden = pass.hidden->matrix<T>();
  const Matrix<T> saved_cell = MatrixOrNone<T>(pass.cell);
  const Matrix<T> saved_gates = MatrixOrNone<T>(pass.gates);
  const auto run_step = [&](int64_t step, Matrix<T> gates, const int64_t* rows) {
    const Matrix<T> next = state.Rows(0, gates.rows);
    if (step > 0 || pass.h0 != nullptr) {
      Gemm<T>(context, {state, gate_weight, gates, gates}, threaded);
    }
    kernels.update({pass.options, peepholes, gates, cell, output});
    if (projects) {
      Gemm<T>(context,
              {.a = output,
               .b = weights.projection.panels<T>(),
               .c = next,
               .activation = pass.options.projection},
              threaded);
      kernels.clip(static_cast<T>(pass.options.projection_clip), next);
    }
    SaveRows<T>(next, 1, rows, hidden);
    SaveRows<T>(cell.Rows(0, gates.rows), 1, rows, saved_cell);
    SaveRows<T>(gates, 4, rows, saved_gates);
  };
  feed.ForEachStep(band, pass.options.reverse, run_step);
  StoreStates<T>(band, state, MatrixOrNone<T>(pass.last_hidden));
  StoreStates<T>(band, cell, MatrixOrNone<T>(pass.last_cell));
}

}  // namespace

void LstmForward(const CpuContext& context, const RecurrentInput& input,
                 std::span<const LstmPass> passes) {
  const PackedLstm& weights = *passes[0].weights;
  const int64_t padded = weights.gates.padded_width();
  const int64_t cost =
      GemmCost(input.steps(), 4 * padded, weights.gates.depth() + weights.input.depth()) +
      GemmCost(input.steps(), weights.projection.padded_width(), padded);
  Scratch scratch(context);
  const Bands bands(context, input.lod[0], std::ssize(passes), std::ssize(passes) * cost, scratch,
                    input.time_major);
  VisitFloat(input.rows.dtype(), [&]<typename T>() {
    const Matrix<T> memory =
        TakeMatrix<T>(scratch, bands.walkers(), WalkerElements<T>(bands, weights));
    bands.ForEach([&](int64_t pass, const Band& band, int64_t walker) {
      Walk(context, input.rows, passes[pass], bands, band, memory[walker]);
    });
  });
}

}  // namespace scull::math::detail
