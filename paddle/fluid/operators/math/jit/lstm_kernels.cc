#include "paddle/fluid/operators/math/jit/lstm_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/lstm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/recurrent-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
HWY_INLINE Vec<T> Clip(T limit, Vec<T> x) {
  return limit > 0 ? AtMost(AtLeast(x, Splat<T>(-limit)), Splat<T>(limit)) : x;
}

template <typename T>
HWY_INLINE Vec<T> ClipGrad(T limit, Vec<T> y, Vec<T> dy) {
  return limit > 0 ? hn::IfThenZeroElse(hn::Ge(hn::Abs(y), Splat<T>(limit)), dy) : dy;
}

// sum + peepholes[at] * x, if there are peepholes.
template <typename Access, typename T>
HWY_INLINE Vec<T> Peep(Access lanes, const T* peepholes, int64_t at, Vec<T> x, Vec<T> sum) {
  return peepholes != nullptr ? hn::MulAdd(lanes.Load(peepholes + at), x, sum) : sum;
}

// Two loops over all rows, so that no activation waits for another within one.
template <typename T>
HWY_INLINE void UpdateWith(const LstmStep<T>& step, Activation gate, Activation candidate,
                           Activation squash) {
  const Whole<T> lanes;
  const T limit = static_cast<T>(step.options.cell_clip);
  const T* const peepholes = step.peepholes;
  // Copies, because the compiler must assume that a vector's store changes `step`.
  const Matrix<T> gates = step.gates, cell = step.cell, output = step.output;
  const int64_t size = cell.columns;
  const detail::GateColumns at(step.options.order, size);
  for (int64_t slot = 0; slot < gates.rows; ++slot) {
    for (int64_t j = 0; j < size; j += Lanes<T>()) {
      T* const z = gates[slot] + j;
      const auto c = lanes.Load(cell[slot] + j);
      const auto g = Activate(candidate, lanes.Load(z + at.g));
      const auto i = Activate(gate, Peep(lanes, peepholes, j, c, lanes.Load(z + at.i)));
      const auto f = Activate(gate, Peep(lanes, peepholes, size + j, c, lanes.Load(z + at.f)));
      lanes.Store(g, z + at.g);
      lanes.Store(i, z + at.i);
      lanes.Store(f, z + at.f);
      lanes.Store(Clip(limit, hn::MulAdd(g, i, hn::Mul(f, c))), cell[slot] + j);
    }
  }
  for (int64_t slot = 0; slot < gates.rows; ++slot) {
    for (int64_t j = 0; j < size; j += Lanes<T>()) {
      T* const z = gates[slot] + j;
      const auto c = lanes.Load(cell[slot] + j);
      const auto o = Activate(gate, Peep(lanes, peepholes, 2 * size + j, c, lanes.Load(z + at.o)));
      lanes.Store(o, z + at.o);
      lanes.Store(hn::Mul(o, Activate(squash, c)), output[slot] + j);
    }
  }
}

// In a small layer this takes as long as the products. With the usual activations known, the loops
// have no switch and keep their constants in registers.
template <typename T>
void Update(const LstmStep<T>& step) {
  using enum Activation;
  const LstmOptions& options = step.options;
  if constexpr (sizeof(T) == 4) {
    if (options.candidate == kTanh && options.cell == kTanh) {
      if (options.gate == kSigmoid) return UpdateWith(step, kSigmoid, kTanh, kTanh);
      if (options.gate == kClampedSigmoid) return UpdateWith(step, kClampedSigmoid, kTanh, kTanh);
    }
  }
  UpdateWith(step, options.gate, options.candidate, options.cell);
}

template <typename T>
void ClipRows(T limit, Matrix<T> values) {
  const Whole<T> lanes;
  for (int64_t row = 0; limit > 0 && row < values.rows; ++row) {
    for (int64_t j = 0; j < values.columns; j += Lanes<T>()) {
      lanes.Store(Clip(limit, lanes.Load(values[row] + j)), values[row] + j);
    }
  }
}

template <typename T>
void HiddenGrad(const detail::LstmTape<T>& tape, int64_t row, T* d_state) {
  const T limit = static_cast<T>(tape.options.projection_clip);
  ForEachVector<T>(tape.hidden.columns, [&](int64_t j, auto lanes) HWY_ATTR {
    auto sum = hn::Add(lanes.Load(d_state + j), LoadOrZero(lanes, tape.d_hidden[row], j));
    if (tape.projects) {
      const auto h = lanes.Load(tape.hidden[row] + j);
      sum = ActivationGrad(tape.options.projection, h, ClipGrad(limit, h, sum));
      if (tape.d_projection.data != nullptr) lanes.Store(sum, tape.d_projection[row] + j);
    }
    lanes.Store(sum, d_state + j);
  });
}

template <typename T>
void UpdateGrad(const detail::LstmTape<T>& tape, const LstmBackStep<T>& step) {
  const LstmOptions options = tape.options;
  const T limit = static_cast<T>(options.cell_clip);
  const int64_t size = tape.cell.columns;
  const T* const gates = tape.gates[step.row];
  T* const d_gates = tape.d_gates[step.row];
  const detail::GateColumns at(options.order, size);
  T* const d_peepholes = tape.d_peepholes[step.row];
  ForEachVector<T>(size, [&](int64_t j, auto lanes) HWY_ATTR {
    const auto next = lanes.Load(tape.cell[step.row] + j);
    const auto activated = Activate(options.cell, next);
    const auto o = lanes.Load(gates + at.o + j);
    const auto d_m = lanes.Load(step.d_output + j);
    const auto d_o = ActivationGrad(options.gate, o, hn::Mul(d_m, activated));
    auto d_next = hn::Add(lanes.Load(step.d_cell + j), LoadOrZero(lanes, tape.d_cell[step.row], j));
    d_next = hn::Add(d_next, ActivationGrad(options.cell, activated, hn::Mul(d_m, o)));
    d_next = ClipGrad(limit, next, Peep(lanes, tape.peepholes, 2 * size + j, d_o, d_next));

    const auto c = LoadOrZero(lanes, step.previous_cell, j);
    const auto g = lanes.Load(gates + at.g + j);
    const auto i = lanes.Load(gates + at.i + j);
    const auto f = lanes.Load(gates + at.f + j);
    const auto d_i = ActivationGrad(options.gate, i, hn::Mul(d_next, g));
    const auto d_f = ActivationGrad(options.gate, f, hn::Mul(d_next, c));
    const auto d_c = Peep(lanes, tape.peepholes, j, d_i, hn::Mul(d_next, f));
    lanes.Store(Peep(lanes, tape.peepholes, size + j, d_f, d_c), step.d_cell + j);
    lanes.Store(ActivationGrad(options.candidate, g, hn::Mul(d_next, i)), d_gates + at.g + j);
    lanes.Store(d_i, d_gates + at.i + j);
    lanes.Store(d_f, d_gates + at.f + j);
    lanes.Store(d_o, d_gates + at.o + j);
    if (d_peepholes != nullptr) {
      lanes.Store(hn::Mul(d_i, c), d_peepholes + j);
      lanes.Store(hn::Mul(d_f, c), d_peepholes + size + j);
      lanes.Store(hn::Mul(d_o, next), d_peepholes + 2 * size + j);
    }
    if (tape.output.data != nullptr) lanes.Store(hn::Mul(o, activated), tape.output[step.row] + j);
  });
}

template <typename T>
const LstmKernels<T>& Table() {
  static constexpr LstmKernels<T> kKernels = {Update<T>, ClipRows<T>, HiddenGrad<T>, UpdateGrad<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const LstmKernels<T>& LstmKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(LstmKernels, Table<T>, isa);
}

template struct LstmKernels<float>;
template struct LstmKernels<double>;

}  // namespace scull::math::jit
#endif
