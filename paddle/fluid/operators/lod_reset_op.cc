// lod_reset: the same memory under other offsets.
#include <algorithm>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/registry.h"

namespace scull::operators {
namespace {

// From a GPU, this waits for the device.
Offsets ReadOffsets(const DeviceContext& context, const Tensor& y, Scratch& scratch) {
  SCULL_ENFORCE(y.dtype() == DataType::kInt32 || y.dtype() == DataType::kInt64,
                "Y must have a LoD or hold int32 or int64 offsets, got {}", y);
  if (y.dtype() == DataType::kInt64) return HostValues<int64_t>(context, y, scratch);
  const std::span<const int32_t> narrow = HostValues<int32_t>(context, y, scratch);
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(y.numel());
  std::copy(narrow.begin(), narrow.end(), offsets.begin());
  return offsets;
}

template <typename Context>
class LodResetOp {
 public:
  LodResetOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.OptionalIn("Y")),
        out_(op.Out("Out")),
        target_(op.attributes().Get<std::vector<int64_t>>("target_lod", {})),
        append_(op.attributes().Get("append", false)) {
    SCULL_ENFORCE(y_.id != kNoValue || !target_.empty(), "either Y or target_lod must be given");
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    *frame[out_] = x.WithLod(NewLod(context, x.lod(), frame[y_]));
  }

 private:
  Lod NewLod(const Context& context, const Lod& old, const Tensor* y) const {
    if (y != nullptr && !y->lod().empty()) return y->lod();
    Scratch scratch(context);
    Offsets levels[Lod::kMaxLevels + 1];
    const int kept = append_ ? old.levels() : 0;
    for (int level = 0; level < kept; ++level) levels[level] = old[level];
    levels[kept] = y != nullptr ? ReadOffsets(context, *y, scratch) : Offsets(target_);
    return Lod(std::span<const Offsets>(levels, kept + 1), context.host_cache());
  }

  Input x_;
  OptionalInput y_;
  Output out_;
  std::vector<int64_t> target_;
  bool append_;
};

template <typename Context>
class LodResetGradOp {
 public:
  LodResetGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& /*context*/, const Frame& frame) const {
    *frame[dx_] = frame[dout_].WithLod(frame[x_].lod());
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterLodResetOp(Registry& registry) {
  registry.Add<LodResetOp>("lod_reset");
  registry.AddGradient<LodResetGradOp>("lod_reset");
}

}  // namespace scull::operators
