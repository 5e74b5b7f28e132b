#include "paddle/fluid/operators/math/jit/rnn_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/rnn_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/recurrent-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Two loops over all rows, so that no activation waits for another within one.
template <typename T>
void UpdateGru(Matrix<T> a, Matrix<const T> b, Matrix<T> h) {
  const Whole<T> lanes;
  const int64_t size = h.columns;
  for (int64_t slot = 0; slot < h.rows; ++slot) {
    for (int64_t j = 0; j < 2 * size; j += Lanes<T>()) {
      lanes.Store(Sigmoid(hn::Add(lanes.Load(a[slot] + j), lanes.Load(b[slot] + j))), a[slot] + j);
    }
  }
  for (int64_t slot = 0; slot < h.rows; ++slot) {
    for (int64_t j = 0; j < size; j += Lanes<T>()) {
      T* const gates = a[slot] + j;
      const auto c = Tanh(hn::MulAdd(lanes.Load(gates), lanes.Load(b[slot] + 2 * size + j),
                                     lanes.Load(gates + 2 * size)));
      lanes.Store(c, gates + 2 * size);
      lanes.Store(Blend(c, lanes.Load(h[slot] + j), lanes.Load(gates + size)), h[slot] + j);
    }
  }
}

template <typename T>
void Update(RnnCell cell, Matrix<T> a, Matrix<const T> b, Matrix<T> h) {
  if (cell == RnnCell::kGru) return UpdateGru(a, b, h);
  const Whole<T> lanes;
  for (int64_t slot = 0; slot < h.rows; ++slot) {
    for (int64_t j = 0; j < h.columns; j += Lanes<T>()) {
      const auto sum = hn::Add(lanes.Load(a[slot] + j), lanes.Load(b[slot] + j));
      lanes.Store(Activate(detail::PlainActivation(cell), sum), h[slot] + j);
    }
  }
}

template <typename T>
void UpdateGrad(const detail::RnnTape<T>& tape, int64_t row, T* d_state) {
  const int64_t size = tape.hidden.columns;
  const T* const gates = tape.gates[row];
  T* const d_a = tape.d_a[row];
  T* const d_b = tape.d_b[row];
  ForEachVector<T>(size, [&](int64_t j, auto lanes) HWY_ATTR {
    const auto d_next = hn::Add(lanes.Load(d_state + j), LoadOrZero(lanes, tape.d_hidden[row], j));
    if (tape.cell != RnnCell::kGru) {
      const auto next = lanes.Load(tape.hidden[row] + j);
      lanes.Store(ActivationGrad(detail::PlainActivation(tape.cell), next, d_next), d_a + j);
      lanes.Store(Splat<T>(0), d_state + j);
      return;
    }
    const auto r = lanes.Load(gates + j);
    const auto u = lanes.Load(gates + size + j);
    const auto c = lanes.Load(gates + 2 * size + j);
    const auto h = lanes.Load(tape.previous[row] + j);
    const auto d_c = ActivationGrad(Activation::kTanh, c, hn::NegMulAdd(d_next, u, d_next));
    const auto d_u = ActivationGrad(Activation::kSigmoid, u, hn::Mul(d_next, hn::Sub(h, c)));
    const auto d_r =
        ActivationGrad(Activation::kSigmoid, r, hn::Mul(d_c, lanes.Load(gates + 3 * size + j)));
    lanes.Store(d_r, d_a + j);
    lanes.Store(d_r, d_b + j);
    lanes.Store(d_u, d_a + size + j);
    lanes.Store(d_u, d_b + size + j);
    lanes.Store(d_c, d_a + 2 * size + j);
    lanes.Store(hn::Mul(d_c, r), d_b + 2 * size + j);
    lanes.Store(hn::Mul(d_next, u), d_state + j);
  });
}

template <typename T>
const RnnKernels<T>& Table() {
  static constexpr RnnKernels<T> kKernels = {Update<T>, UpdateGrad<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const RnnKernels<T>& RnnKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(RnnKernels, Table<T>, isa);
}

template struct RnnKernels<float>;
template struct RnnKernels<double>;

}  // namespace scull::math::jit
#endif
