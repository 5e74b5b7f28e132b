#include "paddle/fluid/operators/math/detail/chain/pipeline.h"

#include <numeric>

namespace scull::math::chain {
namespace {

constexpr int64_t kCacheLine = 64;

// The rows that lie before a stage, with no memory yet. Their maker may give `extra` that are not
// needed.
Rows RingFor(const Fit& fit, int64_t extra, int64_t lanes) {
  int64_t pixel_stride = fit.dense_pixels ? fit.in.channels : RoundUp(fit.in.channels, lanes);
  // Pixels a multiple of 1 KiB apart would compete for the same few cache sets.
  if (!fit.dense_pixels && pixel_stride % 256 == 0) pixel_stride += 16;
  const int64_t width = fit.in.width + (fit.padded ? fit.across.before + fit.right_margin : 0);
  const int64_t rows = (fit.step - 1) / fit.spread * fit.down.stride + fit.down.reach() + extra;
  return {nullptr, fit.in, pixel_stride, RoundUp(width * pixel_stride, 16) + 16,
          std::clamp<int64_t>(fit.in.height, 1, rows)};
}

int64_t RingBytes(const Fit& fit, const Rows& ring) {
  return (ring.ring + (fit.padded ? 1 : 0)) * ring.row_stride * int64_t{sizeof(float)};
}

// One thread's rings, and how far each is filled. Ring i lies before stage i, and the one after the
// last stage is the output.
class alignas(kCacheLine) Worker {
 public:
  Worker(const CpuContext& context, const Pipeline& pipeline, Scratch& scratch)
      : pipeline_(pipeline),
        kernels_(jit::Get<jit::ConvRowKernels>(context)),
        last_(pipeline.stages.size()),
        loads_(pipeline.source != nullptr || pipeline.fits[0].padded),
        rings_(scratch.TakeHost<Rows>(std::ssize(pipeline.stages) + 1)),
        filled_(scratch.TakeHost<int64_t>(std::ssize(rings_))) {
    int64_t work_bytes = 0;
    for (size_t i = 0; i < last_; ++i) {
      const Fit& fit = pipeline.fits[i];
      work_bytes = std::max(work_bytes, fit.work_bytes);
      if (i == 0 && !loads_) continue;
      rings_[i] = RingFor(fit, i > 0 ? 2 * (pipeline.fits[i - 1].granule - 1) : 0, kernels_.lanes);
      rings_[i].data = scratch.Take<float>(RingBytes(fit, rings_[i]) / int64_t{sizeof(float)});
    }
    work_ = scratch.Take<std::byte>(RoundUp(work_bytes, kCacheLine));
  }

  void Run(int64_t image, Range rows) {
    if (!cleared_) ClearPadding();
    image_ = image;
    if (!loads_) rings_[0] = pipeline_.in[image];
    rings_[last_] = pipeline_.out[image];
    std::fill(filled_.begin(), filled_.end(), 0);
    Fill(last_, rows);
  }

 private:
  // On the thread that will use the memory.
  void ClearPadding() {
    for (size_t i = 0; i < last_; ++i) {
      const Fit& fit = pipeline_.fits[i];
      if (!fit.padded) continue;
      std::fill_n(rings_[i].data, RingBytes(fit, rings_[i]) / sizeof(float), 0.0F);
      rings_[i].data += fit.across.before * rings_[i].pixel_stride;
    }
    cleared_ = true;
  }

  // Makes ring i hold `rows`, which never move back.
  void Fill(size_t i, Range rows) {
    if (i == 0 && !loads_) return;
    const Fit* const fit = i > 0 ? &pipeline_.fits[i - 1] : nullptr;
    const int64_t granule = fit != nullptr ? fit->granule : 1;
    if (granule > 1) {
      rows = {rows.first / granule * granule,
              std::min(RoundUp(rows.last, granule), fit->out.height)};
    }
    for (int64_t y = std::max(filled_[i], rows.first); y < rows.last; y = filled_[i]) {
      const Range step = {y, std::min(y + (fit != nullptr ? fit->step : 1), rows.last)};
      fit != nullptr ? RunStage(i - 1, step) : Load(step);
      filled_[i] = step.last;
      if (i == last_ && pipeline_.row_sums != nullptr) Sum(step);
    }
  }

  void RunStage(size_t i, Range rows) {
    const Fit& fit = pipeline_.fits[i];
    Fill(i, fit.InputOf(rows));
    const bool adds = i + 1 == last_ && pipeline_.residual.data != nullptr;
    const Rows residual = adds ? pipeline_.residual[image_] : Rows();
    pipeline_.stages[i]->Run(
        {fit, rings_[i], rings_[i + 1], adds ? &residual : nullptr, rows, work_});
  }

  void Load(Range rows) const {
    if (pipeline_.source != nullptr)
      return pipeline_.source->Load(kernels_, image_, rows, rings_[0]);
    for (int64_t y = rows.first; y < rows.last; ++y) {
      kernels_.mix(pipeline_.in[image_].Pixels(y), rings_[0].Pixels(y), {});
    }
  }

  void Sum(Range rows) const {
    const Extent& extent = pipeline_.out.extent;
    for (int64_t y = rows.first; y < rows.last; ++y) {
      kernels_.sum(rings_[last_].Pixels(y),
                   pipeline_.row_sums + (image_ * extent.height + y) * extent.channels);
    }
  }

  const Pipeline& pipeline_;
  const jit::ConvRowKernels& kernels_;
  size_t last_;
  bool loads_;  // into ring 0, which is otherwise the input itself
  std::span<Rows> rings_;
  std::span<int64_t> filled_;
  std::byte* work_ = nullptr;
  int64_t image_ = 0;
  bool cleared_ = false;
};

}  // namespace

int64_t CachedBytes(const Fit& fit) {
  return RingBytes(fit, RingFor(fit, 0, 1)) + fit.weight_bytes + fit.work_bytes;
}

int64_t BandsFor(int threads, int64_t images) {
  return images >= int64_t{8} * threads ? 1 : threads / std::gcd<int64_t>(images, threads);
}

int64_t Pipeline::Cost() const {
  int64_t cost = out.extent.height * out.extent.width * out.extent.channels;
  for (const Fit& fit : fits) cost += fit.out.height * fit.row_cost;
  return cost * images.size();
}

void Stream(const CpuContext& context, const Pipeline& pipeline, int threads) {
  const Extent& out = pipeline.out.extent;
  const int64_t granule = pipeline.fits.empty() ? 1 : pipeline.fits.back().granule;
  const int64_t granules = CeilDiv(out.height, granule);
  const int64_t bands = std::min(BandsFor(threads, pipeline.images.size()), granules);

  Scratch scratch(context);
  const std::span<Worker> workers = scratch.TakeHost<Worker>(threads > 1 ? context.threads() : 1);
  for (Worker& worker : workers) std::construct_at(&worker, context, pipeline, scratch);
  const auto run = [&](int64_t task, int thread) {
    const auto row = [&](int64_t band) {
      return std::min(PartStart(granules, bands, band) * granule, out.height);
    };
    workers[thread].Run(pipeline.images.first + task / bands,
                        {row(task % bands), row(task % bands + 1)});
  };
  if (threads > 1) return context.RunTasks(pipeline.images.size() * bands, run);
  for (int64_t task = 0; task < pipeline.images.size() * bands; ++task) run(task, 0);
}

}  // namespace scull::math::chain
