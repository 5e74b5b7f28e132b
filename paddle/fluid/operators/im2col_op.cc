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

bool IsUnfold(const OpBuilder& op) { return op.type().starts_with("unfold"); }

// What both operators and their gradients read.
struct Windows {
  explicit Windows(OpBuilder& op) : x(op.In("X")) {
    if (IsUnfold(op)) {
      options = {.kernel = ReadPair(op, "kernel_sizes"),
                 .stride = ReadPair(op, "strides"),
                 .dilation = ReadPair(op, "dilations"),
                 .padding = ReadPadding(op)};
      return;
    }
    sizes = op.OptionalIn("Y");
    options = {.kernel = ReadPair(op, "kernels"),
               .stride = ReadPair(op, "strides", {1, 1}),
               .padding = ReadPadding(op, {0, 0, 0, 0}),
               .format = math::ColumnFormat::kOcf};
    if (sizes.id != kNoValue) options.size_divisor = ReadPair(op, "out_stride", {1, 1});
  }

  // Paddle ignores the real size of a lone image, and models were trained that way.
  const Tensor* RealSizes(const Frame& frame) const {
    return frame[x].rank() > 0 && frame[x].dim(0) == 1 ? nullptr : frame[sizes];
  }

  Input x;
  OptionalInput sizes;
  Im2ColOptions options;
};

template <typename Context>
class Im2ColOp {
 public:
  Im2ColOp(const Context& /*context*/, OpBuilder& op)
      : windows_(op), columns_(op.Out(IsUnfold(op) ? "Y" : "Out")), im2col_(windows_.options) {}

  void Run(const Context& context, const Frame& frame) const {
    im2col_(context, frame[windows_.x], windows_.RealSizes(frame), frame[columns_]);
  }

 private:
  Windows windows_;
  Output columns_;
  math::Im2ColFunctor<Context> im2col_;
};

template <typename Context>
class Im2ColGradOp {
 public:
  Im2ColGradOp(const Context& /*context*/, OpBuilder& op)
      : windows_(op),
        dcolumns_(op.In(IsUnfold(op) ? "Y@GRAD" : "Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        col2im_(windows_.options) {}

  void Run(const Context& context, const Frame& frame) const {
    col2im_(context, frame[dcolumns_], frame[windows_.x].shape(), windows_.RealSizes(frame),
            frame[dx_]);
  }

 private:
  Windows windows_;
  Input dcolumns_;
  Output dx_;
  math::Col2ImFunctor<Context> col2im_;
};

}  // namespace

void RegisterIm2colOp(Registry& registry) {
  registry.Add<Im2ColOp>("unfold");
  registry.AddGradient<Im2ColGradOp>("unfold", {.from = {"Y"}});
  registry.Add<Im2ColOp>("im2sequence");
  registry.AddGradient<Im2ColGradOp>("im2sequence");
}

}  // namespace scull::operators
