#include "paddle/fluid/framework/argument_check.h"

#include <algorithm>

namespace scull {

using Argument = ArgumentCheck::Argument;

void Argument::Reject(std::string_view what) const {
  Fail(ErrorCode::kInvalidArgument, "{}: {} must {}, got {}", functor_, name_, what, *tensor_);
}

const Argument& Argument::Float() const { return Types({DataType::kFloat32, DataType::kFloat64}); }

const Argument& Argument::FloatOrHalf() const {
  if (tensor_ == nullptr || tensor_->place().is_cpu()) return Float();
  return Must(IsFloat(tensor_->dtype()), "have a floating-point type");
}

const Argument& Argument::Types(std::initializer_list<DataType> dtypes) const {
  if (tensor_ == nullptr || std::count(dtypes.begin(), dtypes.end(), tensor_->dtype()) > 0) {
    return *this;
  }
  std::string names;
  for (const DataType dtype : dtypes)
    names += fmt::format(" {} {}", names.empty() ? "be" : "or", dtype);
  Reject(names.substr(1));
}

const Argument& Argument::Rank(int rank) const {
  if (tensor_ != nullptr && tensor_->rank() != rank) Reject(fmt::format("have rank {}", rank));
  return *this;
}

const Argument& Argument::MinRank(int rank) const {
  if (tensor_ != nullptr && tensor_->rank() < rank)
    Reject(fmt::format("have rank {} or more", rank));
  return *this;
}

const Argument& Argument::Dims(const Shape& shape) const {
  const auto matches = [](int64_t wanted, int64_t dim) { return wanted == -1 || wanted == dim; };
  if (tensor_ != nullptr && !std::equal(shape.begin(), shape.end(), tensor_->shape().begin(),
                                        tensor_->shape().end(), matches)) {
    Reject(fmt::format("have shape {}", shape));
  }
  return *this;
}

const Argument& Argument::Numel(int64_t numel) const {
  if (tensor_ != nullptr && tensor_->numel() != numel)
    Reject(fmt::format("have {} elements", numel));
  return *this;
}

const Argument& Argument::LodLevels(int levels) const {
  SCULL_ENFORCE(tensor_ == nullptr || tensor_->lod().levels() == levels,
                "{}: {} must have {} level(s) of sequence offsets (LoD), got {}", functor_, name_,
                levels, tensor_->lod().levels());
  return *this;
}

Argument ArgumentCheck::Input(const char* name, const Tensor* tensor, const Rules& rules) {
  Argument argument;
  argument.functor_ = functor_;
  argument.name_ = name;
  argument.tensor_ = tensor;
  if (tensor == nullptr) return argument;
  argument.Must(tensor->defined(), "be set")
      .Must(rules.strided || tensor->contiguous(), "have contiguous rows");
  SCULL_ENFORCE(tensor->place() == context_.place() || (rules.host && tensor->place().is_cpu()),
                "{}: {} must be on {}, but is on {}", functor_, name, context_.place(),
                tensor->place());
  if (count_ < kRemembered) seen_[count_++] = argument;
  return argument;
}

void ArgumentCheck::Output(const char* name, Tensor* tensor, DataType dtype, const Shape& shape,
                           const Rules& rules) {
  SCULL_ENFORCE(tensor != nullptr, "{}: the output {} is a null pointer", functor_, name);
  // Before the resize, which would destroy an input that is the same object.
  for (const Argument& other : std::span(seen_.data(), count_)) {
    const Tensor& seen = *other.tensor_;
    if (&seen != tensor && !seen.Overlaps(*tensor)) continue;
    const bool identical = seen.raw_data() == tensor->raw_data() && seen.dtype() == dtype &&
                           seen.shape() == shape && seen.row_stride() == tensor->row_stride();
    const auto allowed = [&](const Tensor* input) { return input == &seen; };
    SCULL_ENFORCE(identical && std::any_of(rules.in_place.begin(), rules.in_place.end(), allowed),
                  "{}: {} must not overlap {}", functor_, name, other.name_);
  }
  try {
    tensor->Resize(context_, dtype, shape);
    tensor->set_lod(rules.lod);
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}: {}", functor_, name, error.what());
  }
  Input(name, tensor, rules);
}

int ArgumentCheck::Axis(int axis, const Tensor& tensor) const {
  const int rank = std::max(tensor.rank(), 1);
  SCULL_ENFORCE(axis >= -rank && axis < rank, "{}: axis must be from {} to {} for {}, got {}",
                functor_, -rank, rank - 1, tensor, axis);
  return axis < 0 ? axis + rank : axis;
}

}  // namespace scull
