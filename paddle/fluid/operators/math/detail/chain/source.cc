#include "paddle/fluid/operators/math/detail/chain/source.h"

namespace scull::math::chain {
namespace {

constexpr int64_t kMostRepeats = 1 << 16;

// With the first `axes` of the two broadcast against each other. The others must be equal.
Shape Broadcast(Shape a, const Shape& b, int axes) {
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (axis < axes && a[axis] == 1) a[axis] = b[axis];
    SCULL_ENFORCE(a[axis] == b[axis] || (axis < axes && b[axis] == 1),
                  "conv_chain: images of {} and {}, channels last, do not go together", a, b);
  }
  return a;
}

// [batch, height, width, channels].
Shape CheckedShape(ArgumentCheck& check, const ImageTerm& term) {
  SCULL_ENFORCE(term.image != nullptr, "conv_chain: a term has no image");
  check.Input("input", term.image).Type(DataType::kFloat32).Rank(4);
  const Shape& dims = term.image->shape();
  if (term.planar) return {dims[0], dims[2], dims[3], dims[1]};
  for (const int64_t repeat : term.repeat) {
    SCULL_ENFORCE(repeat >= 1 && repeat <= kMostRepeats,
                  "conv_chain: a pixel may repeat 1 to {} times, got {}", kMostRepeats, repeat);
  }
  check.Input("gate", term.gate).Type(DataType::kFloat32).Dims({-1, 1, 1, dims[3]});
  const Shape shape = {dims[0], dims[1] * term.repeat[0], dims[2] * term.repeat[1], dims[3]};
  return term.gate != nullptr ? Broadcast(shape, term.gate->shape(), 3) : shape;
}

bool IsBare(const ImageTerm& term) {
  return term.gate == nullptr && term.repeat[0] == 1 && term.repeat[1] == 1;
}

const float* ImageOf(const Tensor& tensor, int64_t image) {
  return tensor.data<float>() + (tensor.dim(0) > 1 ? image * tensor.shape().Product(1, 4) : 0);
}

}  // namespace

Source::Source(ArgumentCheck& check, std::span<const ImageTerm> terms) : terms_(terms) {
  SCULL_ENFORCE(!terms.empty() && !terms[0].adds,
                "conv_chain: the input needs a first term, which adds to none");
  for (size_t i = 0; i < terms.size();) {
    const bool first = i == 0;
    Shape sum;
    do {
      SCULL_ENFORCE(!terms[i].planar || (terms.size() == 1 && IsBare(terms[i])),
                    "conv_chain: a planar image must be the whole input");
      const Shape shape = CheckedShape(check, terms[i]);
      sum = terms[i].adds ? Broadcast(sum, shape, 3) : shape;
    } while (++i < terms.size() && terms[i].adds);
    if (!first) Broadcast({batch_, extent_.height, extent_.width, sum[3]}, sum, 0);
    batch_ = sum[0];
    extent_ = {sum[1], sum[2], extent_.channels + sum[3]};
  }
}

const Tensor* Source::plain() const {
  return terms_.size() == 1 && IsBare(terms_[0]) && !terms_[0].planar ? terms_[0].image : nullptr;
}

void Source::Load(const jit::ConvRowKernels& kernels, int64_t image, Range rows,
                  const Rows& to) const {
  if (extent_.width == 0) return;
  for (int64_t y = rows.first; y < rows.last; ++y) {
    const Matrix<float> pixels = to.Pixels(y);
    int64_t end = 0;  // of the channels so far
    for (const ImageTerm& term : terms_) {
      const float* const data = ImageOf(*term.image, image);
      if (term.planar) {
        kernels.interleave(data + y * extent_.width, extent_.height * extent_.width, pixels);
        continue;
      }
      const int64_t width = term.image->dim(2);
      const int64_t channels = term.image->dim(3);
      const int64_t row = y / (extent_.height / term.image->dim(1));
      if (!term.adds) end += channels;
      kernels.mix({data + row * width * channels, width, channels, channels},
                  pixels.Columns(end - channels, channels),
                  {term.gate != nullptr ? ImageOf(*term.gate, image) : nullptr, term.gate_offset,
                   extent_.width / width, term.adds});
    }
  }
}

}  // namespace scull::math::chain
