#include <algorithm>

#include "paddle/fluid/operators/math/detail/band_projection.h"
#include "paddle/fluid/operators/math/detail/band_rows.h"
#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/gru_kernels.h"

namespace scull::math::detail {
namespace {

template <typename T>
int64_t WalkerElements(const Bands& bands, int64_t padded) {
  return (2 * bands.max_size() + 3 * BandProjection<T>::BufferRows(bands)) * padded;
}

template <typename T>
void Walk(const CpuContext& context, const Tensor& input, const GruPass& pass, const Bands& bands,
          const Band& band, T* memory) {
  const auto& kernels = jit::Get<jit::GruKernels<T>>(context);
  const PackedGru& weights = *pass.weights;
  const Panels<const T> gate_weight = weights.gates.panels<T>();
  const Panels<const T> candidate_weight = weights.candidate.panels<T>();
  const int64_t size = weights.gates.width();
  const int64_t padded = weights.gates.padded_width();
  const bool threaded = bands.walkers() == 1;

  const Matrix<T> state = {memory, band.size, size, padded};
  const Matrix<T> reset_state = {state[band.size], band.size, size, padded};
  const Matrix<T> buffer = {reset_state[band.size], BandProjection<T>::BufferRows(bands),
                            3 * padded, 3 * padded};
  LoadStates<T>(band, MatrixOrNone<T>(pass.h0), state);

  const BandProjection<T> projection = {context, input.matrix<T>(), weights.input, weights.bias, 3,
                                        buffer,  threaded};
  const Matrix<T> hidden = pass.hidden->matrix<T>();
  const Matrix<T> saved_gates = MatrixOrNone<T>(pass.gates);
  const auto run_step = [&](int64_t step, Matrix<T> gates, const int64_t* rows) {
    const bool has_state = step > 0 || pass.h0 != nullptr;
    const Matrix<T> update_and_reset = gates.Columns(0, 2 * padded);
    const Matrix<T> candidate = gates.Columns(2 * padded, padded);
    const jit::GruStep<T> cell = {pass.options, gates, state, reset_state, hidden, rows};
    if (has_state) {
      Gemm<T>(context, {state, gate_weight, update_and_reset, update_and_reset}, threaded);
    }
    kernels.reset(cell);
    if (has_state) {
      Gemm<T>(context, {reset_state, candidate_weight, candidate, candidate}, threaded);
    }
    kernels.update(cell);
    SaveRows<T>(gates, 3, rows, saved_gates);
  };
  projection.ForEachStep(band, pass.options.reverse, run_step);
}

}  // namespace

void GruForward(const CpuContext& context, const Tensor& input, std::span<const GruPass> passes) {
  int64_t cost = 0;
  int64_t widest = 0;
  for (const GruPass& pass : passes) {
    const int64_t padded = pass.weights->gates.padded_width();
    cost += GemmCost(input.dim(0), 3 * padded, padded + pass.weights->input.depth());
    widest = std::max(widest, padded);
  }
  Scratch scratch(context);
  const Bands bands(context, input.lod()[0], std::ssize(passes), cost, scratch);
  VisitFloat(input.dtype(), [&]<typename T>() {
    const Matrix<T> memory =
        TakeMatrix<T>(scratch, bands.walkers(), WalkerElements<T>(bands, widest));
    bands.ForEach([&](int64_t pass, const Band& band, int64_t walker) {
      Walk(context, input, passes[pass], bands, band, memory[walker]);
    });
  });
}

}  // namespace scull::math::detail
