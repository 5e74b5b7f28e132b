#include "paddle/fluid/operators/math/crf_decoding.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/crf_decoding.h"
#include "paddle/fluid/operators/math/jit/crf_decoding_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

// The offsets that padded sequences would have without their padding.
Offsets OffsetsOfLengths(std::span<const int64_t> lengths, int64_t padded, Scratch& scratch) {
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(std::ssize(lengths) + 1);
  offsets[0] = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    SCULL_ENFORCE(lengths[i] >= 0 && lengths[i] <= padded,
                  "crf_decoding: length must be in [0, {}], got {}", padded, lengths[i]);
    offsets[i + 1] = offsets[i] + lengths[i];
  }
  return offsets;
}

int64_t Longest(Offsets offsets) {
  int64_t longest = 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    longest = std::max(longest, offsets[i] - offsets[i - 1]);
  }
  return longest;
}

template <typename T>
jit::CrfTransitions<T> PackTransitions(Matrix<const T> transition, int64_t lanes,
                                       Scratch& scratch) {
  const int64_t tags = transition.columns;
  const int64_t stride = RoundUp(tags, lanes);
  const int64_t rows = 2 * tags + 2;
  const Matrix<T> packed{scratch.Take<T>(rows * stride), rows, tags, stride};
  std::fill_n(packed.data, rows * stride, -std::numeric_limits<T>::infinity());
  for (int64_t i = 0; i < tags + 2; ++i) std::copy_n(transition[i], tags, packed[i]);
  const Matrix<T> into = packed.Rows(tags + 2, tags);
  for (int64_t to = 0; to < tags; ++to) {
    for (int64_t from = 0; from < tags; ++from) into[to][from] = transition[2 + from][to];
  }
  return {.start = packed[0], .end = packed[1], .from = packed.Rows(2, tags), .into = into};
}

}  // namespace

template <typename Context>
void CrfDecodingFunctor<Context>::operator()(const Context& context, const Tensor& emission,
                                             const Tensor& transition, const Tensor* length,
                                             const Tensor* label, Tensor* path) const {
  ArgumentCheck check(context, "crf_decoding");
  const bool padded = length != nullptr;
  const int64_t tags = emission.columns();
  const auto scores = check.Input("emission", emission, {.strided = true});
  scores.Float().Rank(padded ? 3 : 2).Must(tags > 0, "have at least one tag");
  if (!padded) scores.LodLevels(1);
  check.Input("transition", transition).Type(emission.dtype()).Dims({tags + 2, tags});
  check.Input("length", length).Type(DataType::kInt64).Numel(emission.dim(0));
  check.Input("label", label).Type(DataType::kInt64).Numel(emission.rows());
  check.Output("path", path, DataType::kInt64, {emission.dim(0), padded ? emission.dim(1) : 1},
               {.lod = padded ? Lod() : emission.lod()});
  detail::CrfDecode(context, emission, transition, length, label, path);
}

SCULL_INSTANTIATE_FUNCTOR(CrfDecodingFunctor);

void detail::CrfDecode(const CpuContext& context, const Tensor& emission, const Tensor& transition,
                       const Tensor* length, const Tensor* label, Tensor* path) {
  Scratch scratch(context);
  const bool padded = length != nullptr;
  const Offsets offsets =
      padded ? OffsetsOfLengths(length->values<int64_t>(), emission.dim(1), scratch)
             : emission.lod().back();
  if (padded) std::fill_n(path->data<int64_t>(), path->numel(), 0);

  // Each task takes the sequences that start in its equal share of the rows.
  const int64_t tasks = context.ThreadsFor(offsets.back() * transition.numel() / 4);
  const auto first_sequence = [&](int64_t task) {
    const int64_t row = PartStart(offsets.back(), tasks, task);
    return std::lower_bound(offsets.begin(), offsets.end(), row) - offsets.begin();
  };

  VisitFloat(emission.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::CrfDecodingKernels<T>>(context);
    const auto transitions = PackTransitions(transition.matrix<T>(), kernels.lanes(), scratch);
    const int64_t trellis_size = Longest(offsets) * transitions.from.stride;
    T* const trellises = scratch.Take<T>(tasks * trellis_size);

    context.RunTasks(tasks, [&](int64_t task, int /*thread*/) {
      for (int64_t i = first_sequence(task), last = first_sequence(task + 1); i < last; ++i) {
        const int64_t first = padded ? i * emission.dim(1) : offsets[i];
        const int64_t steps = offsets[i + 1] - offsets[i];
        if (steps == 0) continue;
        int64_t* const tags = path->data<int64_t>() + first;
        kernels.decode(transitions, emission.matrix<T>().Rows(first, steps),
                       trellises + task * trellis_size, tags);
        if (label == nullptr) continue;
        std::transform(tags, tags + steps, label->data<int64_t>() + first, tags, std::equal_to());
      }
    });
  });
}

}  // namespace scull::math
