#include "paddle/fluid/operators/math/jit/lstm_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/lstm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/activation-inl.h"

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

template <typename Access, typename T>
HWY_INLINE Vec<T> LoadOrZero(Access lanes, const T* row, int64_t at) {
  return row != nullptr ? lanes.Load(row + at) : Splat<T>(0);
}

// sum + peepholes[at] * x, if there are peepholes.
template <typename Access, typename T>
HWY_INLINE Vec<T> Peep(Access lanes, const T* peepholes, int64_t at, Vec<T> x, Vec<T> sum) {
  return peepholes != nullptr ? hn::MulAdd(lanes.Load(peepholes + at), x, sum) : sum;
}

// Two loops, so that no activation waits for another within one.
template <typename T>
void Update(const LstmStep<T>& step) {
  const Whole<T> lanes;
  const LstmOptions options = step.options;
  const T limit = static_cast<T>(options.cell_clip);
  const T* const peepholes = step.peepholes;
  const int64_t size = step.cell.columns;
  for (int64_t slot = 0; slot < step.gates.rows; ++slot) {
    T* const gates = step.gates[slot];
    T* const cell = step.cell[slot];
    T* const output = step.output[slot];
    for (int64_t j = 0; j < size; j += Lanes<T>()) {
      const auto c = lanes.Load(cell + j);
      const auto g = Activate(options.candidate, lanes.Load(gates + j));
      const auto i =
          Activate(options.gate, Peep(lanes, peepholes, j, c, lanes.Load(gates + size + j)));
      const auto f = Activate(
          options.gate, Peep(lanes, peepholes, size + j, c, lanes.Load(gates + 2 * size + j)));
      lanes.Store(g, gates + j);
      lanes.Store(i, gates + size + j);
      lanes.Store(f, gates + 2 * size + j);
      lanes.Store(Clip(limit, hn::MulAdd(g, i, hn::Mul(f, c))), cell + j);
    }
    for (int64_t j = 0; j < size; j += Lanes<T>()) {
      const auto c = lanes.Load(cell + j);
      const auto o = Activate(
          options.gate, Peep(lanes, peepholes, 2 * size + j, c, lanes.Load(gates + 3 * size + j)));
      lanes.Store(o, gates + 3 * size + j);
      lanes.Store(hn::Mul(o, Activate(options.cell, c)), output + j);
    }
  }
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
  T* const d_peepholes = tape.d_peepholes[step.row];
  ForEachVector<T>(size, [&](int64_t j, auto lanes) HWY_ATTR {
    const auto next = lanes.Load(tape.cell[step.row] + j);
    const auto activated = Activate(options.cell, next);
    const auto o = lanes.Load(gates + 3 * size + j);
    const auto d_m = lanes.Load(step.d_output + j);
    const auto d_o = ActivationGrad(options.gate, o, hn::Mul(d_m, activated));
    auto d_next = hn::Add(lanes.Load(step.d_cell + j), LoadOrZero(lanes, tape.d_cell[step.row], j));
    d_next = hn::Add(d_next, ActivationGrad(options.cell, activated, hn::Mul(d_m, o)));
    d_next = ClipGrad(limit, next, Peep(lanes, tape.peepholes, 2 * size + j, d_o, d_next));

    const auto c = LoadOrZero(lanes, step.previous_cell, j);
    const auto g = lanes.Load(gates + j);
    const auto i = lanes.Load(gates + size + j);
    const auto f = lanes.Load(gates + 2 * size + j);
    const auto d_i = ActivationGrad(options.gate, i, hn::Mul(d_next, g));
    const auto d_f = ActivationGrad(options.gate, f, hn::Mul(d_next, c));
    const auto d_c = Peep(lanes, tape.peepholes, j, d_i, hn::Mul(d_next, f));
    lanes.Store(Peep(lanes, tape.peepholes, size + j, d_f, d_c), step.d_cell + j);
    lanes.Store(ActivationGrad(options.candidate, g, hn::Mul(d_next, i)), d_gates + j);
    lanes.Store(d_i, d_gates + size + j);
    lanes.Store(d_f, d_gates + 2 * size + j);
    lanes.Store(d_o, d_gates + 3 * size + j);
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
