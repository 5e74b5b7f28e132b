#include "paddle/fluid/operators/math/lstm_unit.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/lstm_unit.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/gemm_kernels.h"
#include "paddle/fluid/operators/math/jit/lstm_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

// The kernel wants whole vectors, so this many units at a time go through the stack.
constexpr int64_t kPiece = 256;
// Of a unit, in elements read or written.
constexpr int64_t kUnitCost = 16;

template <typename T>
void UpdateRows(const CpuContext& context, const detail::LstmUnit<T>& unit, int64_t begin,
                int64_t end) {
  const auto& padder = jit::Get<jit::GemmKernels<T>>(context);
  const auto& kernels = jit::Get<jit::LstmKernels<T>>(context);
  const int64_t size = unit.cell.columns;
  const int forget = detail::GatePlace(unit.options.step.order, 2);
  alignas(64) T forget_bias[kPiece], gates[4 * kPiece], cell[kPiece], hidden[kPiece];
  std::fill_n(forget_bias, kPiece, static_cast<T>(unit.options.forget_bias));

  for (int64_t row = begin; row < end; ++row) {
    for (int64_t first = 0; first < size; first += kPiece) {
      const int64_t count = std::min(kPiece, size - first);
      const int64_t padded = RoundUp(count, padder.lanes);
      for (int place = 0; place < 4; ++place) {
        padder.pad_and_add(unit.z[row] + place * size + first,
                           place == forget ? forget_bias : nullptr, gates + place * padded, count);
      }
      padder.pad_and_add(unit.c0[row] + first, nullptr, cell, count);
      kernels.update({unit.options.step,
                      nullptr,
                      {gates, 1, 4 * padded},
                      {cell, 1, padded},
                      {hidden, 1, padded}});
      std::copy_n(hidden, count, unit.hidden[row] + first);
      std::copy_n(cell, count, unit.cell[row] + first);
      for (int place = 0; unit.gates.data != nullptr && place < 4; ++place) {
        std::copy_n(gates + place * padded, count, unit.gates[row] + place * size + first);
      }
    }
  }
}

}  // namespace

template <typename Context>
void LstmUnitFunctor<Context>::operator()(const Context& context, const Tensor& z, const Tensor& c0,
                                          Tensor* hidden, Tensor* cell, Tensor* gates) const {
  ArgumentCheck check(context, "lstm_unit");
  const ArgumentCheck::Rules strided = {.strided = true};
  check.Input("c0", c0, strided).Float().Rank(2);
  check.Input("z", z, strided).Type(c0.dtype()).Dims({c0.dim(0), 4 * c0.dim(1)});
  check.Output("hidden", hidden, z.dtype(), c0.shape(), strided);
  check.Output("cell", cell, z.dtype(), c0.shape(), strided);
  check.OptionalOutput("gates", gates, z.dtype(), z.shape(), strided);
  if (c0.numel() == 0) return;
  VisitFloat(z.dtype(), [&]<typename T>() {
    detail::LstmUnitForward<T>(
        context, {options_, z.matrix<T>(), c0.matrix<T>(), hidden->matrix<T>(), cell->matrix<T>(),
                  MatrixOrNone<T>(gates)});
  });
}

template <typename Context>
void LstmUnitGradFunctor<Context>::operator()(const Context& context, const Tensor& c0,
                                              const Tensor& cell, const Tensor& gates,
                                              const Tensor& d_hidden, const Tensor& d_cell,
                                              Tensor* d_z, Tensor* d_c0) const {
  ArgumentCheck check(context, "lstm_unit_grad");
  const ArgumentCheck::Rules strided = {.strided = true};
  check.Input("c0", c0, strided).Float().Rank(2);
  check.Input("cell", cell, strided).Like(c0);
  check.Input("gates", gates, strided).Type(c0.dtype()).Dims({c0.dim(0), 4 * c0.dim(1)});
  check.Input("d_hidden", d_hidden, strided).Like(c0);
  check.Input("d_cell", d_cell, strided).Like(c0);

  Scratch scratch(context);
  Tensor unwanted_z(scratch.allocator());
  Tensor unwanted_c0(scratch.allocator());
  if (d_z == nullptr) d_z = &unwanted_z;
  if (d_c0 == nullptr) d_c0 = &unwanted_c0;
  check.Output("d_z", d_z, c0.dtype(), gates.shape(), strided);
  check.Output("d_c0", d_c0, c0.dtype(), c0.shape(), strided);
  if (c0.numel() == 0) return;
  VisitFloat(c0.dtype(), [&]<typename T>() {
    detail::LstmUnitBackward<T>(context, {.options = options_.step,
                                          .c0 = c0.matrix<T>(),
                                          .cell = cell.matrix<T>(),
                                          .gates = gates.matrix<T>(),
                                          .d_hidden = d_hidden.matrix<T>(),
                                          .d_cell = d_cell.matrix<T>(),
                                          .d_gates = d_z->matrix<T>(),
                                          .d_c0 = d_c0->matrix<T>()});
  });
}

SCULL_INSTANTIATE_FUNCTOR(LstmUnitFunctor);
SCULL_INSTANTIATE_FUNCTOR(LstmUnitGradFunctor);

template <typename T>
void detail::LstmUnitForward(const CpuContext& context, const LstmUnit<T>& unit) {
  context.ParallelFor(unit.cell.rows, kUnitCost * unit.cell.columns,
                      [&](int64_t begin, int64_t end) { UpdateRows(context, unit, begin, end); });
}

template <typename T>
void detail::LstmUnitBackward(const CpuContext& context, const LstmTape<T>& tape) {
  const auto& kernels = jit::Get<jit::LstmKernels<T>>(context);
  const int64_t size = tape.cell.columns;
  context.ParallelFor(tape.cell.rows, kUnitCost * size, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::fill_n(tape.d_c0[row], size, T{0});
      kernels.update_grad(tape, {row, tape.c0[row], tape.d_hidden[row], tape.d_c0[row]});
    }
  });
}

}  // namespace scull::math
