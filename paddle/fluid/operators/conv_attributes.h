// Internal: the attributes of the convolution operators, as options for the functors.
#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/math/convolution.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::operators {

class ConvAttributes {
 public:
  // `axes` is 2 or 3.
  ConvAttributes(const OpBuilder& op, int axes) : axes_(axes) {
    const Attributes& attributes = op.attributes();
    SCULL_ENFORCE(!attributes.Get("fuse_relu", false) &&
                      attributes.Get<std::string>("fuse_activation", "").empty(),
                  "an activation that was fused for oneDNN is not supported");
    const auto algorithm = attributes.Get<std::string>("padding_algorithm", "EXPLICIT");
    SCULL_ENFORCE(algorithm == "EXPLICIT" || algorithm == "VALID" || algorithm == "SAME",
                  "padding_algorithm must be EXPLICIT, VALID or SAME, got {}", algorithm);
    same_ = algorithm == "SAME";
    options_.layout = ReadImageLayout(op);
    options_.groups = attributes.Get<int64_t>("groups", 1);

    const Integers strides = List(attributes, "strides", 1, axes);
    const Integers dilations = List(attributes, "dilations", 1, axes);
    const Integers paddings =
        algorithm == "EXPLICIT" ? List(attributes, "paddings", 0, 2 * axes) : Integers(axes);
    const size_t each = paddings.size() / axes;
    for (int axis = 0; axis < axes; ++axis) {
      // Paddle drops the dilation with SAME, and models were trained that way.
      options_.axes[axis] = {strides[axis], same_ ? 1 : dilations[axis], paddings[axis * each],
                             paddings[axis * each + each - 1]};
    }
  }

  // For those shapes. A transposed convolution too takes its SAME padding from its input.
  math::ConvolutionOptions For(const Shape& input, const Shape& filter) const {
    SCULL_ENFORCE(input.rank() == axes_ + 2 && filter.rank() == axes_ + 2,
                  "Input and Filter must have rank {}, got {} and {}", axes_ + 2, input, filter);
    math::ConvolutionOptions options = options_;
    for (int axis = 0; same_ && axis < axes_; ++axis) {
      math::WindowSlide& slide = options.axes[axis];
      const int64_t size = Side(input, axis);
      const int64_t total = std::max<int64_t>(
          (CeilDiv(size, slide.stride) - 1) * slide.stride - size + filter[axis + 2], 0);
      slide.before = total / 2;
      slide.after = total - slide.before;
    }
    return options;
  }

  int axes() const { return axes_; }
  int64_t Side(const Shape& images, int axis) const {
    return images[axis + (options_.layout == math::ImageLayout::kNhwc ? 1 : 2)];
  }

 private:
  using Integers = std::vector<int64_t>;

  // It has a value for each axis, or `other_size` values. Its default is the least that is allowed.
  Integers List(const Attributes& attributes, std::string_view name, int64_t least,
                int other_size) const {
    Integers list = attributes.Get(name, Integers(axes_, least));
    SCULL_ENFORCE(std::ssize(list) == axes_ || std::ssize(list) == other_size,
                  "the attribute {} has {} values for {} axes", name, list.size(), axes_);
    for (const int64_t value : list) {
      SCULL_ENFORCE(value >= least && value <= std::numeric_limits<int>::max(),
                    "{} must be from {} to 2^31 - 1, got {}", name, least, value);
    }
    return list;
  }

  int axes_;
  bool same_;
  math::ConvolutionOptions options_;
};

}  // namespace scull::operators
