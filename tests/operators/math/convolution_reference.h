// The float64 reference of sliding windows and of convolutions.
#pragma once

#include <functional>
#include <utility>

#include "paddle/fluid/operators/math/convolution.h"
#include "tests/harness/device.h"

namespace scull::test {

inline constexpr math::ImageLayout kImageLayouts[] = {math::ImageLayout::kNchw,
                                                      math::ImageLayout::kNhwc};

// Images of [N, C, sides...] in some layout.
struct Images {
  bool last() const { return layout == math::ImageLayout::kNhwc; }
  Shape sides() const { return planar.Slice(2, planar.rank()); }
  Shape shape() const {
    return last() ? Shape{planar[0]}.Append(sides()).Append({planar[1]}) : planar;
  }
  int64_t Index(int64_t image, int64_t channel, int64_t pixel) const {
    const int64_t pixels = planar.Product(2, planar.rank());
    return last() ? (image * pixels + pixel) * planar[1] + channel
                  : (image * planar[1] + channel) * pixels + pixel;
  }

  Shape planar;
  math::ImageLayout layout;
};

struct SlidingWindows {
  Shape Counts() const {
    Shape counts = sides;
    for (int i = 0; i < sides.rank(); ++i) {
      const int64_t reach = axes[i].dilation * (kernel[i] - 1) + 1;
      counts[i] = (sides[i] + axes[i].before + axes[i].after - reach) / axes[i].stride + 1;
    }
    return counts;
  }

  // Calls `visit(window, tap, pixel)` wherever a tap reads a pixel and not the padding.
  void ForEach(const std::function<void(int64_t, int64_t, int64_t)>& visit) const {
    const Shape counts = Counts();
    const int rank = sides.rank();
    for (int64_t window = 0; window < counts.numel(); ++window) {
      for (int64_t tap = 0; tap < kernel.numel(); ++tap) {
        int64_t pixel = 0;
        bool inside = true;
        for (int i = 0; i < rank; ++i) {
          const int64_t along = window / counts.Product(i + 1, rank) % counts[i] * axes[i].stride +
                                tap / kernel.Product(i + 1, rank) % kernel[i] * axes[i].dilation -
                                axes[i].before;
          inside = inside && along >= 0 && along < sides[i];
          pixel = pixel * sides[i] + along;
        }
        if (inside) visit(window, tap, pixel);
      }
    }
  }

  Shape sides;
  Shape kernel;
  std::array<math::WindowSlide, 3> axes;
};

// Random operands and all three results. Small integers make every sum exact, whatever its order.
struct ConvolutionSample {
  ConvolutionSample(const math::ConvolutionOptions& how, const Shape& planar,
                    const Shape& filter_shape, DataType dtype)
      : options(how),
        input{planar, how.layout},
        windows{input.sides(), filter_shape.Slice(2, planar.rank()), how.axes},
        output{Shape{planar[0], filter_shape[0]}.Append(windows.Counts()), how.layout} {
    Random random;
    const auto integers = [&](const Shape& shape) {
      const int most = IsHalf(dtype) ? 1 : 3;
      return Array(dtype, shape, random.Values(DataType::kInt32, shape, -most, most + 1).values);
    };
    x = integers(input.shape());
    filter = integers(filter_shape);
    dy = integers(output.shape());
    Compute();
  }

  void Compute() {
    y = Array(x.dtype, dy.shape);
    dx = Array(x.dtype, x.shape);
    dfilter = Array(x.dtype, filter.shape);
    const int64_t outputs = filter.shape[0];
    const int64_t channels = filter.shape[1];
    const int64_t taps = windows.kernel.numel();
    windows.ForEach([&](int64_t window, int64_t tap, int64_t pixel) {
      for (int64_t image = 0; image < x.shape[0]; ++image) {
        for (int64_t o = 0; o < outputs; ++o) {
          const int64_t to = output.Index(image, o, window);
          const int64_t first = o / (outputs / options.groups) * channels;
          for (int64_t c = 0; c < channels; ++c) {
            const int64_t from = input.Index(image, first + c, pixel);
            const int64_t weight = (o * channels + c) * taps + tap;
            if (relu_before && x[from] <= 0) continue;
            y[to] += filter[weight] * x[from];
            dx[from] += filter[weight] * dy[to];
            dfilter[weight] += x[from] * dy[to];
          }
        }
      }
    });
  }

  // Replaces the integers by real numbers, and the gradients by central differences.
  void Differentiate() {
    Random random;
    for (Array* array : {&x, &filter, &dy}) *array = random.Values(x.dtype, array->shape);
    const auto loss = [&] {
      Compute();
      return Dot(y, dy);
    };
    Array numeric_dx = NumericGradient(x, loss);
    Array numeric_dfilter = NumericGradient(filter, loss);
    Compute();
    dx = std::move(numeric_dx);
    dfilter = std::move(numeric_dfilter);
  }

  // `input_grad(dy, filter, x, dx)` adapts the one call in which the functors differ.
  template <typename Forward, typename InputGrad, typename FilterGrad>
  void Expect(Device& device, const Forward& forward, const InputGrad& input_grad,
              const FilterGrad& filter_grad, Bound bound) const {
    const Tensor in = device.Input(x);
    const Tensor weights = device.Input(filter);
    const Tensor gradient = device.Input(dy);
    Tensor got_y = device.Output(y);
    Tensor got_dx = device.Output(dx);
    Tensor got_dfilter = device.Output(dfilter);
    forward(device.context(), in, weights, &got_y);
    input_grad(gradient, weights, in, &got_dx);
    filter_grad(device.context(), in, gradient, filter.shape, &got_dfilter);
    device.Expect(got_y, y, bound);
    device.Expect(got_dx, dx, bound);
    device.Expect(got_dfilter, dfilter, bound);
  }

  math::ConvolutionOptions options;
  Images input;
  SlidingWindows windows;
  Images output;
  bool relu_before = false;
  Array x, filter, dy;
  Array y, dx, dfilter;
};

}  // namespace scull::test
