// Samplers, paths through binary trees, and selected rows.
#include <algorithm>

#include "paddle/fluid/framework/type_codes.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/matrix_bit_code.h"
#include "paddle/fluid/operators/math/sample_prob.h"
#include "paddle/fluid/operators/math/selected_rows_functor.h"
#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {
namespace {

// Its attributes and slots are those of the operator `nce`.
class HostSampler {
 public:
  HostSampler(const DeviceContext& context, const Call& call)
      : kind_(call.Choice("sampler", kCustom)), classes_(call.Integer("num_total_classes")) {
    SCULL_ENFORCE(classes_ > 0, "a sampler needs at least one class, got {}", classes_);
    if (kind_ != kCustom) return;
    probabilities_ = OnHost(context, call.In("CustomDistProbs"));
    aliases_ = OnHost(context, call.In("CustomDistAlias"));
    keep_ = OnHost(context, call.In("CustomDistAliasProbs"));
  }

  // It borrows this object's tables.
  math::Sampler get() const {
    if (kind_ == kUniform) return math::UniformSampler(classes_ - 1);
    if (kind_ == kLogUniform) return math::LogUniformSampler(classes_);
    return math::CustomSampler(probabilities_.values<float>(), aliases_.values<int32_t>(),
                               keep_.values<float>());
  }

 private:
  enum Kind { kUniform, kLogUniform, kCustom };

  Kind kind_;
  int64_t classes_;
  Tensor probabilities_;
  Tensor aliases_;
  Tensor keep_;
};

template <typename T>
void Store(const CpuContext& context, const std::vector<T>& values, Tensor* out) {
  out->Resize(context, kDataTypeOf<T>, {std::ssize(values)});
  std::copy(values.begin(), values.end(), out->data<T>());
}

void AddSamplers(FunctorTable& table) {
  table.Add("alias_tables", [](const CpuContext& context, const Call& call) {
    const auto tables = math::AliasTables::Build(call.In("Weights").values<double>());
    Store(context, tables.probabilities, call.Out("CustomDistProbs"));
    Store(context, tables.aliases, call.Out("CustomDistAlias"));
    Store(context, tables.keep, call.Out("CustomDistAliasProbs"));
  });
  table.Add("sample", [](const CpuContext& context, const Call& call) {
    Tensor* const out = call.Out("Out");
    out->Resize(context, DataType::kInt64, {call.Integer("count")});
    Generator generator(call.Integer("seed"));
    const HostSampler sampler(context, call);
    sampler.get().Sample(context, generator,
                         {out->data<int64_t>(), static_cast<size_t>(out->numel())});
  });
  table.Add("sample_with_prob", []<typename Context>(const Context& context, const Call& call) {
    const std::optional<DataType> dtype = TypeOfCode(call.Integer("dtype"));
    SCULL_ENFORCE(dtype.has_value(), "dtype must name a type");
    Generator generator(call.Integer("seed"));
    const HostSampler sampler(context, call);
    const math::SampleWithProbFunctor<Context> draw({call.Integer("count"), *dtype});
    draw(context, sampler.get(), generator, call.In("Labels"), call.Out("Samples"),
         call.Out("Probabilities"));
  });
}

// The slots are those of the operator `hierarchical_sigmoid`.
math::CodeTable PathsOf(const Call& call) {
  if (const Tensor* const nodes = call.OptionalIn("PathTable")) {
    return math::CustomCodeTable(*nodes, call.In("PathCode"));
  }
  return math::SimpleCodeTable(call.Integer("num_classes"), call.In("Label"));
}

// The methods of MatrixBitCodeFunctor add to what is there.
template <typename Context>
Tensor* Zeroed(const Context& context, DataType dtype, const Shape& shape, Tensor* out) {
  out->Resize(context, dtype, shape);
  math::SetConstantFunctor<Context>{0.0}(context, out);
  return out;
}

void AddPaths(FunctorTable& table) {
  table.Add("path_logits", []<typename Context>(const Context& context, const Call& call) {
    const math::CodeTable paths = PathsOf(call);
    const math::MatrixBitCodeFunctor<Context> code(paths);
    const Tensor& x = call.In("X");
    Tensor* const out =
        Zeroed(context, x.dtype(), {paths.samples(), paths.width()}, call.Out("Out"));
    code.Mul(context, call.In("W"), x, out);
    if (const Tensor* const bias = call.OptionalIn("Bias")) code.Add(context, *bias, out);
  });
  table.AddGradient("path_logits", {.of = {"X", "W", "Bias"}},
                    []<typename Context>(const Context& context, const Call& call) {
                      const math::MatrixBitCodeFunctor<Context> code(PathsOf(call));
                      const Tensor& dout = call.In("Out@GRAD");
                      const auto zeroed = [&](const char* slot, Tensor* gradient) {
                        return Zeroed(context, dout.dtype(), call.In(slot).shape(), gradient);
                      };
                      if (Tensor* const dx = call.OptionalOut("X@GRAD")) {
                        code.MulGradError(context, dout, call.In("W"), zeroed("X", dx));
                      }
                      if (Tensor* const dweight = call.OptionalOut("W@GRAD")) {
                        code.MulGradWeight(context, dout, call.In("X"), zeroed("W", dweight));
                      }
                      if (Tensor* const dbias = call.OptionalOut("Bias@GRAD")) {
                        code.AddGrad(context, dout, zeroed("Bias", dbias));
                      }
                    });
  table.Add("path_sum", []<typename Context>(const Context& context, const Call& call) {
    math::MatrixBitCodeFunctor<Context>{PathsOf(call)}.Sum(context, call.In("X"), /*scale=*/1,
                                                           call.Out("Out"));
  });
}

void Store(const SelectedRows& result, const Call& call) {
  *call.Out("Rows") = result.rows;
  *call.Out("Values") = result.value;
}

void AddSelectedRows(FunctorTable& table) {
  table.Add("merge_rows", []<typename Context>(const Context& context, const Call& call) {
    const std::vector<Tensor> rows = call.Ins("Rows");
    const std::vector<Tensor> values = call.Ins("Values");
    SCULL_ENFORCE(rows.size() == values.size(), "each term needs its rows and its values");
    std::vector<SelectedRows> terms(rows.size());
    std::vector<const SelectedRows*> list(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      terms[i] = {call.Integer("height"), rows[i], values[i]};
      list[i] = &terms[i];
    }
    SelectedRows merged;
    if (call.Flag("mean")) {
      math::MergeAverageFunctor<Context>()(context, list, &merged);
    } else {
      math::MergeAddFunctor<Context>()(context, list, &merged);
    }
    Store(merged, call);
  });
  // It writes to the caller's memory, which Python has checked that it may.
  table.Add("update_rows", []<typename Context>(const Context& context, const Call& call) {
    Tensor dense = call.In("Dense");
    math::UpdateToTensorFunctor<Context>{call.Choice("update", math::RowUpdate::kDivideInto)}(
        context, {call.Integer("height"), call.In("Rows"), call.In("Values")}, &dense);
  });
  table.Add("embedding_rows", []<typename Context>(const Context& context, const Call& call) {
    const math::SparseEmbeddingGradFunctor<Context> gather({call.Integer("padding_idx")});
    SelectedRows gradient;
    gather(context, call.In("W"), call.In("Ids"), call.In("Gradient"), &gradient);
    Store(gradient, call);
  });
}

}  // namespace

void AddSparseFunctors(FunctorTable& table) {
  AddSamplers(table);
  AddPaths(table);
  AddSelectedRows(table);
}

}  // namespace scull::python
