#include "paddle/fluid/operators/math/matrix_bit_code.h"

#include <bit>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/matrix_bit_code.h"

namespace scull::math {
namespace {

const Tensor& Target(const char* name, const Tensor* tensor) {
  SCULL_ENFORCE(tensor != nullptr, "matrix_bit_code: {} is a null pointer", name);
  return *tensor;
}

// What every method starts with: it checks t, and the other arguments against it.
template <typename Context>
class Call {
 public:
  Call(const Context& context, const CodeTable& table, const Tensor& t)
      : context_(context),
        table_(table),
        t_(t),
        check_(context, "matrix_bit_code"),
        scratch_(context) {
    check_.Input("t", t).Float().Dims({table.samples(), table.width()});
  }

  ArgumentCheck& check() { return check_; }

  void Vector(const char* name, const Tensor& vector) { Apart(name, vector, {}); }
  void Rows(const char* name, const Tensor& matrix, const Shape& dims) {
    Apart(name, matrix, {.strided = true}).Dims(dims);
  }

  detail::Paths Trace(int64_t height = detail::kNoRow) {
    return detail::TracePaths(context_, check_, table_, height, scratch_);
  }

 private:
  ArgumentCheck::Argument Apart(const char* name, const Tensor& tensor,
                                const ArgumentCheck::Rules& rules) {
    return check_.Input(name, tensor, rules)
        .Type(t_.dtype())
        .Must(!tensor.Overlaps(t_), "not overlap t");
  }

  const Context& context_;
  const CodeTable& table_;
  const Tensor& t_;
  ArgumentCheck check_;
  Scratch scratch_;
};

}  // namespace

CodeTable::CodeTable(int64_t classes, const Tensor& labels)
    : classes_(classes), samples_(labels.numel()), ids_(labels) {
  SCULL_ENFORCE(classes >= 2 && classes <= int64_t{1} << 62,
                "matrix_bit_code: there must be from 2 to 2^62 classes, got {}", classes);
  width_ = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(classes - 1)));
}

CodeTable::CodeTable(const Tensor& nodes, const Tensor& bits) : ids_(nodes), bits_(bits) {
  SCULL_ENFORCE(nodes.rank() == 2, "matrix_bit_code: nodes must have rank 2, got {}", nodes);
  samples_ = nodes.dim(0);
  width_ = nodes.dim(1);
}

template <typename Context>
detail::Paths detail::TracePaths(const Context& context, ArgumentCheck& check,
                                 const CodeTable& table, int64_t height, Scratch& scratch) {
  const bool custom = table.classes() == 0;
  check.Input(custom ? "nodes" : "labels", table.ids()).Type(DataType::kInt64);
  const int64_t* const ids = table.ids().data<int64_t>();
  const int64_t count = table.samples() * table.width();
  const Paths paths = {TakeMatrix<int64_t>(scratch, table.samples(), table.width()),
                       scratch.Take<bool>(count)};
  if (custom) {
    check.Input("bits", table.bits()).Like(table.ids());
    if (count == 0) return paths;
    ForEachItem(context, {table.samples()}, 4 * table.width(),
                TraceCustomPaths{ids, table.bits().data<int64_t>(), height, paths});
  } else {
    SCULL_ENFORCE(height >= table.classes() - 1,
                  "matrix_bit_code: {} classes need {} nodes, got {}", table.classes(),
                  table.classes() - 1, height);
    ForEachItem(context, {table.samples(), table.width()}, 8,
                TraceSimplePaths{ids, table.classes(), paths});
  }
  return paths;
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::Add(const Context& context, const Tensor& bias,
                                        Tensor* t) const {
  Call call(context, table_, Target("t", t));
  call.Vector("bias", bias);
  detail::AddPickedDots(context, call.Trace(bias.numel()).nodes, nullptr, nullptr, &bias, t);
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::Mul(const Context& context, const Tensor& weight,
                                        const Tensor& x, Tensor* t) const {
  Call call(context, table_, Target("t", t));
  call.Rows("x", x, {table_.samples(), -1});
  call.Rows("weight", weight, {-1, x.dim(1)});
  detail::AddPickedDots(context, call.Trace(weight.dim(0)).nodes, &x, &weight, nullptr, t);
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::Sub(const Context& context, Tensor* t) const {
  Call call(context, table_, Target("t", t));
  const bool* const bits = call.Trace().bits;
  VisitFloat(t->dtype(), [&]<typename T>() {
    detail::ForEachItem(context, {t->numel()}, 2, detail::SubtractBits<T>{bits, t->data<T>()});
  });
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::Sum(const Context& context, const Tensor& t, double scale,
                                        Tensor* sums) const {
  Call call(context, table_, t);
  const bool* const bits = call.Trace().bits;
  call.check().Output("sums", sums, t.dtype(), {t.dim(0), 1});
  VisitFloat(t.dtype(), [&]<typename T>() {
    detail::ForEachItem(context, {t.dim(0)}, 2 * t.dim(1),
                        detail::SumSetBits<T>{bits, t.matrix<T>(), scale, sums->data<T>()});
  });
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::AddGrad(const Context& context, const Tensor& t,
                                            Tensor* dbias) const {
  Call call(context, table_, t);
  call.Vector("dbias", Target("dbias", dbias));
  const int64_t height = dbias->numel();
  detail::AddToPickedRows(context, call.Trace(height).nodes, t, nullptr, height, {.bias = dbias});
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::MulGradWeight(const Context& context, const Tensor& t,
                                                  const Tensor& x, Tensor* dweight) const {
  Call call(context, table_, t);
  call.Rows("x", x, {table_.samples(), -1});
  call.Rows("dweight", Target("dweight", dweight), {-1, x.dim(1)});
  const int64_t height = dweight->dim(0);
  detail::AddToPickedRows(context, call.Trace(height).nodes, t, &x, height, {.weight = dweight});
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::MulGradWeight(const Context& context, const Tensor& t,
                                                  const Tensor& x, SelectedRows* dweight) const {
  Call call(context, table_, t);
  call.Rows("x", x, {table_.samples(), -1});
  SCULL_ENFORCE(dweight != nullptr, "matrix_bit_code: dweight is a null pointer");
  const int64_t height = dweight->height;
  detail::AddToPickedRows(context, call.Trace(height).nodes, t, &x, height,
                          {.sparse_weight = dweight});
}

template <typename Context>
void MatrixBitCodeFunctor<Context>::MulGradError(const Context& context, const Tensor& t,
                                                 const Tensor& weight, Tensor* dx) const {
  Call call(context, table_, t);
  call.Rows("dx", Target("dx", dx), {table_.samples(), -1});
  call.Rows("weight", weight, {-1, dx->dim(1)});
  detail::AddPickedRows(context, call.Trace(weight.dim(0)).nodes, t, weight, dx);
}

SCULL_INSTANTIATE_FUNCTOR(MatrixBitCodeFunctor);
template detail::Paths detail::TracePaths(const CpuContext&, ArgumentCheck&, const CodeTable&,
                                          int64_t, Scratch&);
#if SCULL_WITH_GPU
template detail::Paths detail::TracePaths(const GpuContext&, ArgumentCheck&, const CodeTable&,
                                          int64_t, Scratch&);
#endif

}  // namespace scull::math
