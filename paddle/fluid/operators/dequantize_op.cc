// scull_dequantize, of docs/quantization.md. It runs only where the pass fold_quantized does not.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/quantized_parameter.h"

namespace scull::operators {
namespace {

template <typename Context>
class DequantizeOp {
 public:
  DequantizeOp(const Context& /*context*/, OpBuilder& op)
      : scaling_(ReadQuantized(op.attributes(), op.Declared("X"), op.Declared("Scales")).scaling),
        values_(op.In("X")),
        scales_(op.In("Scales")),
        out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor scales = frame[scales_].Reshape({frame[scales_].numel()});
    Dequantize(context, {frame[values_], scales, scaling_}, frame[out_]);
  }

 private:
  Scaling scaling_;
  Input values_;
  Input scales_;
  Output out_;
};

}  // namespace

void RegisterDequantizeOp(Registry& registry) { registry.Add<DequantizeOp>(kDequantizeType); }

}  // namespace scull::operators
