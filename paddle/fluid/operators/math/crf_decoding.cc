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

template <typename T>
jit::CrfTransitions<T> PackTransitions(const detail::CrfDecodeCall& call, int64_t lanes,
                                       Scratch& scratch) {
  const int64_t tags = call.transition.columns();
  const int64_t stride = RoundUp(tags, lanes);
  const int64_t rows = 2 * tags + 2;
  const Matrix<T> packed{scratch.Take<T>(rows * stride), rows, tags, stride};
  std::fill_n(packed.data, rows * stride, -std::numeric_limits<T>::infinity());
  const auto pack = [&](int64_t row, T* to) {
    const T* const scores = call.TransitionRow<T>(row);
    scores != nullptr ? std::copy_n(scores, tags, to) : std::fill_n(to, tags, 0);
  };
  pack(call.start_row, packed[0]);
  pack(call.end_row, packed[1]);
  for (int64_t i = 0; i < tags; ++i) pack(call.first_step_row + i, packed[2 + i]);
  const Matrix<T> into = packed.Rows(tags + 2, tags);
  for (int64_t to = 0; to < tags; ++to) {
    for (int64_t from = 0; from < tags; ++from) into[to][from] = packed[2 + from][to];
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
  detail::CrfDecode(context, {.emission = emission,
                              .transition = transition,
                              .length = length,
                              .label = label,
                              .path = path});
}

template <typename Context>
void ViterbiDecodeFunctor<Context>::operator()(const Context& context, const Tensor& emission,
                                               const Tensor& transition, const Tensor& length,
                                               Tensor* score, Tensor* path) const {
  ArgumentCheck check(context, "viterbi_decode");
  const bool ends = options_.include_bos_eos_tag;
  const int64_t tags = emission.columns();
  check.Input("emission", emission, {.strided = true})
      .Float()
      .Rank(3)
      .Must(tags > 0, "have at least one tag")
      .Must(tags > 1 || !ends, "have tags for the start and the end");
  check.Input("transition", transition).Type(emission.dtype()).Dims({tags, tags});
  check.Input("length", length).Type(DataType::kInt64).Numel(emission.dim(0));
  Scratch scratch(context);
  const Tensor lengths =
      Tensor::Borrow(HostValues<int64_t>(context, length, scratch).data(), length.shape());
  const int64_t longest = detail::LongestSequence(detail::PackedOffsets(
      detail::SequenceLayout::Padded(lengths, emission.dim(1)), "viterbi_decode: length", scratch));
  check.Output("score", score, emission.dtype(), {emission.dim(0)});
  check.Output("path", path, DataType::kInt64, {emission.dim(0), longest});
  detail::CrfDecode(context, {.emission = emission,
                              .transition = transition,
                              .start_row = ends ? tags - 1 : detail::CrfDecodeCall::kZeros,
                              .end_row = ends ? tags - 2 : detail::CrfDecodeCall::kZeros,
                              .first_step_row = 0,
                              .length = &length,
                              .path = path,
                              .score = score});
}

SCULL_INSTANTIATE_FUNCTOR(CrfDecodingFunctor);
SCULL_INSTANTIATE_FUNCTOR(ViterbiDecodeFunctor);

void detail::CrfDecode(const CpuContext& context, const CrfDecodeCall& call) {
  Scratch scratch(context);
  const bool padded = call.length != nullptr;
  const SequenceLayout sequences = call.Sequences(context, scratch);
  const Offsets offsets = PackedOffsets(sequences, "crf_decoding: length", scratch);
  int64_t* const path = call.path->data<int64_t>();
  if (padded) std::fill_n(path, call.path->numel(), 0);
  const int64_t tasks = context.ThreadsFor(offsets.back() * call.transition.numel() / 4);

  VisitFloat(call.emission.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::CrfDecodingKernels<T>>(context);
    const auto transitions = PackTransitions<T>(call, kernels.lanes(), scratch);
    const int64_t trellis_size = LongestSequence(offsets) * transitions.from.stride;
    T* const trellises = scratch.Take<T>(tasks * trellis_size);

    ShareOutSequences(context, offsets, tasks, [&](int64_t i, int64_t task) {
      const int64_t first = sequences.Row(i);
      const int64_t steps = sequences.Length(i);
      int64_t* const tags = path + (padded ? i * call.path->dim(1) : first);
      T score = 0;
      if (steps > 0) {
        score = kernels.decode(transitions, call.emission.matrix<T>().Rows(first, steps),
                               trellises + task * trellis_size, tags);
      }
      if (call.score != nullptr) call.score->data<T>()[i] = score;
      if (call.label == nullptr) return;
      std::transform(tags, tags + steps, call.label->data<int64_t>() + first, tags,
                     std::equal_to());
    });
  });
}

}  // namespace scull::math
