#include "paddle/fluid/operators/math/detail/chain/schedule.h"

namespace scull::math::chain {
namespace {

// The work that two neighbouring bands both do, as a share of the whole.
double Overlap(std::span<const Fit> fits) {
  const int64_t middle = RoundUp(fits.back().out.height / 2, fits.back().granule);
  Range both = {middle, middle};  // from where the lower band starts to where the upper one ends
  double repeated = 0;
  double total = 1;
  for (auto fit = fits.rbegin(); fit != fits.rend(); ++fit) {
    both = {both.first / fit->granule * fit->granule, RoundUp(both.last, fit->granule)};
    repeated += static_cast<double>(std::max<int64_t>(both.size(), 0) * fit->row_cost);
    total += static_cast<double>(fit->out.height * fit->row_cost);
    both = fit->InputOf(both);
  }
  return repeated / total;
}

// How many of these stages should form the next pipeline. More save trips to memory, until their
// rows overflow the cache, or the threads repeat too much work where their bands meet.
size_t PipelineLength(std::span<const Fit> fits, int64_t bands) {
  constexpr double kMostOverlap = 0.04;
  int64_t bytes = 0;
  for (size_t i = 0; i < fits.size(); ++i) {
    bytes += CachedBytes(fits[i]);
    // A pointwise stage reads each row once, and always does best right after it was made.
    if (i == 0 || fits[i].pointwise()) continue;
    if (bytes > L2CacheBytes() * 3 / 4) return i;
    if (bands > 1 && static_cast<double>(bands - 1) * Overlap(fits.first(i + 1)) > kMostOverlap) {
      return i;
    }
  }
  return fits.size();
}

void RunInTurn(const CpuContext& context, Pipeline rest, int threads) {
  Scratch scratch(context);
  Tensor between[2] = {Tensor(scratch.allocator()), Tensor(scratch.allocator())};
  const int64_t bands = BandsFor(threads, rest.images.size());
  for (int turn = 0;; turn ^= 1) {
    const size_t length = PipelineLength(rest.fits, bands);
    if (length == rest.fits.size()) return Stream(context, rest, threads);
    const Extent& extent = rest.fits[length - 1].out;
    between[turn] = Tensor(scratch.allocator());
    between[turn].Resize(context, DataType::kFloat32,
                         {rest.images.size(), extent.height, extent.width, extent.channels});
    const Images stored = {between[turn].data<float>(), extent, rest.images.first};
    Stream(context,
           {rest.stages.first(length), rest.fits.first(length), rest.images, rest.source, rest.in,
            stored},
           threads);
    rest.stages = rest.stages.subspan(length);
    rest.fits = rest.fits.subspan(length);
    rest.source = nullptr;
    rest.in = stored;
  }
}

}  // namespace

void Run(const CpuContext& context, const Pipeline& whole) {
  const int threads = context.ThreadsFor(whole.Cost());
  if (BandsFor(threads, whole.images.size()) > 1 ||
      PipelineLength(whole.fits, 1) == whole.fits.size()) {
    return RunInTurn(context, whole, threads);
  }
  // Each image goes all the way on one thread, so that less lies between the pipelines.
  context.RunTasks(whole.images.size(), [&](int64_t image, int /*thread*/) {
    Pipeline one = whole;
    one.images = {whole.images.first + image, whole.images.first + image + 1};
    RunInTurn(context, one, 1);
  });
}

}  // namespace scull::math::chain
