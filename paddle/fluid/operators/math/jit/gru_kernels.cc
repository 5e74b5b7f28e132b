#include "paddle/fluid/operators/math/jit/gru_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/gru_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/recurrent-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
void Reset(const GruStep<T>& step) {
  const Whole<T> lanes;
  const Activation gate = step.options.gate;
  const int64_t width = step.state.stride;
  for (int64_t slot = 0; slot < step.gates.rows; ++slot) {
    T* const u = step.gates[slot];
    T* const r = u + width;
    const T* const h = step.state[slot];
    T* const reset_h = step.reset_state[slot];
    for (int64_t i = 0; i < width; i += Lanes<T>()) {
      const auto reset = Activate(gate, lanes.Load(r + i));
      lanes.Store(Activate(gate, lanes.Load(u + i)), u + i);
      lanes.Store(reset, r + i);
      lanes.Store(hn::Mul(reset, lanes.Load(h + i)), reset_h + i);
    }
  }
}

template <typename T>
void Update(const GruStep<T>& step) {
  const Whole<T> padded;
  const GruOptions options = step.options;
  for (int64_t slot = 0; slot < step.gates.rows; ++slot) {
    const T* const u = step.gates[slot];
    T* const c = step.gates[slot] + 2 * step.state.stride;
    T* const h = step.state[slot];
    T* const out = step.hidden[step.rows[slot]];
    ForEachVector<T>(step.hidden.columns, [=](int64_t i, auto lanes) HWY_ATTR {
      const auto candidate = Activate(options.candidate, padded.Load(c + i));
      const auto old = padded.Load(h + i);
      const auto next = options.origin_mode ? Blend(candidate, old, padded.Load(u + i))
                                            : Blend(old, candidate, padded.Load(u + i));
      padded.Store(candidate, c + i);
      padded.Store(next, h + i);
      lanes.Store(next, out + i);
    });
  }
}

template <typename T>
void UpdateGrad(const detail::GruTape<T>& tape, const GruBackStep<T>& step) {
  const GruOptions options = tape.options;
  const int64_t size = tape.hidden.columns;
  const T* const gates = tape.gates[step.row];
  T* const d_gates = tape.d_gates[step.row];
  ForEachVector<T>(size, [&](int64_t i, auto lanes) HWY_ATTR {
    const auto u = lanes.Load(gates + i);
    const auto c = lanes.Load(gates + 2 * size + i);
    const auto h = lanes.Load(tape.previous[step.row] + i);
    const auto d_next =
        hn::Add(lanes.Load(step.d_state + i), lanes.Load(tape.d_hidden[step.row] + i));
    const auto by_u = hn::Mul(d_next, u);
    const auto by_rest = hn::NegMulAdd(d_next, u, d_next);
    const auto d_u = hn::Mul(d_next, options.origin_mode ? hn::Sub(h, c) : hn::Sub(c, h));
    lanes.Store(ActivationGrad(options.gate, u, d_u), d_gates + i);
    lanes.Store(ActivationGrad(options.candidate, c, options.origin_mode ? by_rest : by_u),
                d_gates + 2 * size + i);
    lanes.Store(options.origin_mode ? by_u : by_rest, step.d_state + i);
  });
}

template <typename T>
void ResetGrad(const detail::GruTape<T>& tape, const GruBackStep<T>& step) {
  const int64_t size = tape.hidden.columns;
  ForEachVector<T>(size, [&](int64_t i, auto lanes) HWY_ATTR {
    const auto r = lanes.Load(tape.gates[step.row] + size + i);
    const auto h = lanes.Load(tape.previous[step.row] + i);
    const auto d_product = lanes.Load(step.d_reset_state + i);
    lanes.Store(ActivationGrad(tape.options.gate, r, hn::Mul(d_product, h)),
                tape.d_gates[step.row] + size + i);
    lanes.Store(hn::MulAdd(d_product, r, lanes.Load(step.d_state + i)), step.d_state + i);
    lanes.Store(hn::Mul(r, h), tape.reset_previous[step.row] + i);
  });
}

template <typename T>
const GruKernels<T>& Table() {
  static constexpr GruKernels<T> kKernels = {Reset<T>, Update<T>, UpdateGrad<T>, ResetGrad<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const GruKernels<T>& GruKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(GruKernels, Table<T>, isa);
}

template struct GruKernels<float>;
template struct GruKernels<double>;

}  // namespace scull::math::jit
#endif
