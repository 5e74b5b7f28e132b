// unfold and im2sequence: the sliding windows of images, as columns and as sequences of rows.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/im2col.h"

namespace scull::operators {
namespace {

using math::Im2ColOptions;
using Integers = std::vector<int64_t>;

// An empty `fallback` makes the attribute mandatory.
Integers ReadList(const OpBuilder& op, std::string_view name, size_t size,
                  const Integers& fallback) {
  const Attributes& attributes = op.attributes();
  Integers list =
      fallback.empty() ? attributes.Get<Integers>(name) : attributes.Get(name, fallback);
  SCULL_ENFORCE(list.size() == size, "the attribute {} must have {} values, got {}", name, size,
                list.size());
  return list;
}

Im2ColOptions::Pair ReadPair(const OpBuilder& op, std::string_view name,
                             const Integers& fallback = {}) {
  const Integers list = ReadList(op, name, 2, fallback);
  return {list[0], list[1]};
}

Im2ColOptions::Padding ReadPadding(const OpBuilder& op, const Integers& fallback = {}) {
  const Integers list = ReadList(op, "paddings", 4, fallback);
  return {.top = list[0], .left = list[1], .bottom = list[2], .right = list[3]};
}

template <typename Context>
class UnfoldOp {
 public:
  UnfoldOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.Out("Y")),
        im2col_({.kernel = ReadPair(op, "kernel_sizes"),
                 .stride = ReadPair(op, "strides"),
                 .dilation = ReadPair(op, "dilations"),
                 .padding = ReadPadding(op)}) {}

  void Run(const Context& context, const Frame& frame) const {
    im2col_(context, frame[x_], /*sizes=*/nullptr, frame[y_]);
  }

 private:
  Input x_;
  Output y_;
  math::Im2ColFunctor<Context> im2col_;
};

template <typename Context>
class Im2SequenceOp {
 public:
  Im2SequenceOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        sizes_(op.OptionalIn("Y")),
        out_(op.Out("Out")),
        im2col_({.kernel = ReadPair(op, "kernels"),
                 .stride = ReadPair(op, "strides", {1, 1}),
                 .padding = ReadPadding(op, {0, 0, 0, 0}),
                 .format = math::ColumnFormat::kOcf,
                 .size_divisor = sizes_.id != kNoValue ? ReadPair(op, "out_stride", {1, 1})
                                                       : Im2ColOptions::Pair()}) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    // Paddle ignores the real size of a lone image, and models were trained that way.
    const bool lone = x.rank() > 0 && x.dim(0) == 1;
    im2col_(context, x, lone ? nullptr : frame[sizes_], frame[out_]);
  }

 private:
  Input x_;
  OptionalInput sizes_;
  Output out_;
  math::Im2ColFunctor<Context> im2col_;
};

}  // namespace

void RegisterIm2colOp(Registry& registry) {
  registry.Add<UnfoldOp>("unfold");
  registry.Add<Im2SequenceOp>("im2sequence");
}

}  // namespace scull::operators
