#include "paddle/fluid/training/gradient_exchange.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/selected_rows_functor.h"
#include "paddle/fluid/platform/integer_math.h"
#include "paddle/fluid/training/on_device.h"

namespace scull::training {
namespace {

// Each rank first tells the others its weight, its loss, and for each parameter the number of rows
// of a sparse gradient, or one of these.
constexpr double kDense = -1;
constexpr double kAbsent = -2;
enum ReportField { kWeight, kLoss, kFirstParameter };

// In elements. Each dense gradient starts on a cache line.
constexpr int64_t kAlignment = 16;

int64_t Width(const Shape& table) { return table.Product(1, table.rank()); }

}  // namespace

class GradientExchange::State {
 public:
  State(collective::Group& group, const DeviceContext& context, std::vector<Parameter> parameters,
        int64_t bucket_bytes)
      : group_(group),
        context_(context),
        bucket_bytes_(bucket_bytes),
        report_size_(kFirstParameter + std::ssize(parameters)),
        reports_(group.size() * report_size_),
        counts_(group.size()),
        results_(parameters.size()) {
    SCULL_ENFORCE(bucket_bytes > 0, "a bucket must have a size, got {} bytes", bucket_bytes);
    slots_.reserve(parameters.size());
    for (Parameter& parameter : parameters) {
      SCULL_ENFORCE(IsFloat(parameter.dtype) && !IsHalf(parameter.dtype),
                    "parameter {} must be float32 or float64 to train on several ranks, got {}",
                    parameter.name, parameter.dtype);
      slots_.push_back({std::move(parameter)});
    }
  }

  Result Run(std::span<const Gradient> gradients, double weight, double loss) {
    SCULL_ENFORCE(weight >= 0 && std::isfinite(weight),
                  "a rank's weight must be finite and 0 or more, got {}", weight);
    SCULL_ENFORCE(weight == 0 || gradients.size() == slots_.size(), "expected {} gradients, got {}",
                  slots_.size(), gradients.size());
    for (size_t i = 0; i < slots_.size(); ++i) {
      slots_[i].own = weight > 0 ? gradients[i] : Gradient();
    }
    return OnDevice(context_, [&](const auto& context) { return RunOn(context, weight, loss); });
  }

 private:
  struct Slot {
    Parameter parameter;
    Gradient own;
    SelectedRows own_merged;
    Tensor dense;  // a part of flat_
    SelectedRows sparse;
  };

  double& Report(int rank, size_t field) { return reports_[rank * report_size_ + field]; }

  template <typename Context>
  Result RunOn(const Context& context, double weight, double loss) {
    const int self = group_.rank();
    Report(self, kWeight) = weight;
    Report(self, kLoss) = loss;
    for (size_t i = 0; i < slots_.size(); ++i) {
      Report(self, kFirstParameter + i) = Prepare(context, slots_[i]);
    }
    group_.AllGather(collective::kHost, &Report(self, 0), reports_.data(), report_size_);

    Result result = {.gradients = results_};
    for (int rank = 0; rank < group_.size(); ++rank) result.weight += Report(rank, kWeight);
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (Report(rank, kWeight) == 0) continue;
      result.loss += Report(rank, kWeight) / result.weight * Report(rank, kLoss);
    }
    for (size_t i = 0; i < slots_.size(); ++i) results_[i] = ChooseResult(i);

    const math::ScaleFunctor<Context> weigh({.scale = weight > 0 ? weight / result.weight : 0});
    ReduceDense<float>(context, weigh, flat_[0]);
    ReduceDense<double>(context, weigh, flat_[1]);
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (results_[i].sparse != nullptr) GatherRows(context, weigh, i);
    }
    return result;
  }

  // Checks this rank's gradient, merges it if it is sparse, and returns what to report of it.
  template <typename Context>
  static double Prepare(const Context& context, Slot& slot) {
    const Parameter& parameter = slot.parameter;
    const Shape& shape = parameter.shape;
    if (const Tensor* dense = slot.own.dense) {
      SCULL_ENFORCE(slot.own.sparse == nullptr, "{} has two gradients", parameter.name);
      SCULL_ENFORCE(dense->dtype() == parameter.dtype && dense->numel() == shape.numel(),
                    "the gradient of {} must be {}{}, got {}", parameter.name, parameter.dtype,
                    shape, *dense);
      return kDense;
    }
    const SelectedRows* sparse = slot.own.sparse;
    if (sparse == nullptr) return kAbsent;
    SCULL_ENFORCE(shape.rank() > 0 && sparse->height == shape[0] &&
                      sparse->value.dtype() == parameter.dtype &&
                      sparse->value.columns() == Width(shape),
                  "the gradient of {} must be rows of {}{}, got {} of a height of {}",
                  parameter.name, parameter.dtype, shape, sparse->value, sparse->height);
    math::MergeAddFunctor<Context>()(context, *sparse, &slot.own_merged);
    return static_cast<double>(slot.own_merged.rows.numel());
  }

  Gradient ChooseResult(size_t i) {
    Gradient result;
    for (int rank = 0; rank < group_.size(); ++rank) {
      const double report = Report(rank, kFirstParameter + i);
      if (report == kDense) result.dense = &slots_[i].dense;
      if (report >= 0) result.sparse = &slots_[i].sparse;
    }
    SCULL_ENFORCE(result.dense == nullptr || result.sparse == nullptr,
                  "the gradient of {} is dense on one rank and sparse on another",
                  slots_[i].parameter.name);
    return result;
  }

  // Lays the dense gradients of one type end to end, so that a bucket is any stretch of them.
  template <typename T, typename Context>
  void ReduceDense(const Context& context, const math::ScaleFunctor<Context>& weigh, Tensor& flat) {
    const auto span_of = [&](size_t i) -> int64_t {
      const Parameter& parameter = slots_[i].parameter;
      const bool included = results_[i].dense != nullptr && parameter.dtype == kDataTypeOf<T>;
      return included ? RoundUp(std::max<int64_t>(1, parameter.shape.numel()), kAlignment) : 0;
    };
    int64_t total = 0;
    for (size_t i = 0; i < slots_.size(); ++i) total += span_of(i);
    if (total == 0) return;
    const math::SetConstantFunctor<Context> zero(0.0);
    if (!flat.defined() || flat.numel() < total) {
      flat.Resize(context, kDataTypeOf<T>, {total});
      zero(context, &flat);  // for the gaps
    }

    T* const data = flat.data<T>();
    int64_t offset = 0;
    for (size_t i = 0; i < slots_.size(); offset += span_of(i++)) {
      if (span_of(i) == 0) continue;
      Slot& slot = slots_[i];
      slot.dense = Tensor::Borrow(data + offset, slot.parameter.shape, context.place());
      if (slot.own.dense != nullptr) {
        weigh(context, slot.own.dense->Reshape(slot.parameter.shape), &slot.dense);
      } else {
        zero(context, &slot.dense);
      }
    }
    const int64_t bucket = CeilDiv(bucket_bytes_, int64_t{sizeof(T)});
    for (int64_t first = 0; first < total; first += bucket) {
      group_.AllReduce(context, data + first, data + first, std::min(bucket, total - first),
                       collective::Reduction::kSum);
    }
  }

  // Every rank merges the same rows in the same order, and so gets the same bits.
  template <typename Context>
  void GatherRows(const Context& context, const math::ScaleFunctor<Context>& weigh, size_t i) {
    Slot& slot = slots_[i];
    int64_t first = 0;
    int64_t total = 0;
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (rank == group_.rank()) first = total;
      counts_[rank] = std::max<int64_t>(0, std::llround(Report(rank, kFirstParameter + i)));
      total += counts_[rank];
    }
    const int64_t own = counts_[group_.rank()];
    const int64_t width = Width(slot.parameter.shape);

    Scratch scratch(context);
    SelectedRows all = {slot.parameter.shape[0], Tensor(scratch.allocator()),
                        Tensor(scratch.allocator())};
    all.rows.Resize(context, DataType::kInt64, {total});
    all.value.Resize(context, slot.parameter.dtype, {total, width});
    Tensor own_value = all.value.Slice(first, own);
    if (own > 0) weigh(context, slot.own_merged.value, &own_value);

    const int64_t* own_rows = own > 0 ? slot.own_merged.rows.template data<int64_t>() : nullptr;
    group_.AllGather(context, own_rows, all.rows.data<int64_t>(), counts_);
    for (int64_t& count : counts_) count *= width * SizeOf(slot.parameter.dtype);
    group_.AllGather(context, own_value.raw_data(), all.value.raw_data(), counts_);
    math::MergeAddFunctor<Context>()(context, all, &slot.sparse);
  }

  collective::Group& group_;
  const DeviceContext& context_;
  int64_t bucket_bytes_;
  int64_t report_size_;
  std::vector<double> reports_;
  std::vector<int64_t> counts_;
  std::vector<Slot> slots_;
  std::vector<Gradient> results_;
  Tensor flat_[2];  // float32 and float64
};

GradientExchange::GradientExchange(collective::Group& group, const DeviceContext& context,
                                   std::vector<Parameter> parameters, int64_t bucket_bytes)
    : state_(std::make_unique<State>(group, context, std::move(parameters), bucket_bytes)) {}

GradientExchange::~GradientExchange() = default;

GradientExchange::Result GradientExchange::operator()(std::span<const Gradient> gradients,
                                                      double weight, double loss) {
  return state_->Run(gradients, weight, loss);
}

}  // namespace scull::training
