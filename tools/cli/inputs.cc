#include "tools/cli/inputs.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/cast.h"
#include "tools/cli/npz.h"

namespace scull::cli {
namespace {

Tensor Cast(const Tensor& x, DataType dtype) {
  const math::CastFunctor<CpuContext> cast(dtype);
  Tensor y;
  cast(CpuContext(/*threads=*/1), x, &y);
  return y;
}

// Rounding a float is no loss, but turning it into an infinity is.
template <typename Wide>
void CheckNothingIsLost(const std::string& name, const Tensor& before, const Tensor& after) {
  const Tensor wide_before = Cast(before, kDataTypeOf<Wide>);
  const Tensor wide_after = Cast(after, kDataTypeOf<Wide>);
  const std::span<const Wide> given = wide_before.values<Wide>();
  const std::span<const Wide> kept = wide_after.values<Wide>();
  for (size_t i = 0; i < given.size(); ++i) {
    SCULL_ENFORCE(given[i] == kept[i] || (std::is_floating_point_v<Wide> && !std::isinf(kept[i])),
                  "the input '{}' holds {}, which does not fit in {}", name, given[i],
                  after.dtype());
  }
}

void Convert(const TensorInfo& input, Tensor& array) {
  const DataType given = array.dtype();
  if (given == input.dtype || IsFloat(given) != IsFloat(input.dtype) || given == DataType::kBool ||
      input.dtype == DataType::kBool) {
    return;
  }
  const Tensor converted = Cast(array, input.dtype);
  if (IsFloat(given)) {
    CheckNothingIsLost<double>(input.name, array, converted);
  } else {
    CheckNothingIsLost<int64_t>(input.name, array, converted);
  }
  array = converted;
}

void NameTheUnnamed(TensorMap& arrays, std::span<const TensorInfo> declared) {
  const auto unnamed = arrays.find(kUnnamedArray);
  const auto is_data = [](const TensorInfo& input) {
    return !input.name.ends_with(kGradientSuffix);
  };
  if (unnamed == arrays.end() || std::ranges::count_if(declared, is_data) != 1) return;
  const std::string& name = std::ranges::find_if(declared, is_data)->name;
  if (arrays.emplace(name, unnamed->second).second) arrays.erase(unnamed);
}

}  // namespace

TensorMap FitInputs(TensorMap arrays, std::span<const TensorInfo> declared) {
  NameTheUnnamed(arrays, declared);
  for (const TensorInfo& input : declared) {
    if (const auto found = arrays.find(input.name); found != arrays.end()) {
      Convert(input, found->second);
    }
  }
  return arrays;
}

}  // namespace scull::cli
