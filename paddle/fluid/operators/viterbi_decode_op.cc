#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/crf_decoding.h"

namespace scull::operators {
namespace {

template <typename Context>
class ViterbiDecodeOp {
 public:
  ViterbiDecodeOp(const Context& /*context*/, OpBuilder& op)
      : decode_({.include_bos_eos_tag = op.attributes().Get("include_bos_eos_tag", true)}),
        emission_(op.In("Input")),
        transition_(op.In("Transition")),
        length_(op.In("Length")),
        score_(op.Out("Scores")),
        path_(op.Out("Path")) {}

  void Run(const Context& context, const Frame& frame) const {
    decode_(context, frame[emission_], frame[transition_], frame[length_], frame[score_],
            frame[path_]);
  }

 private:
  math::ViterbiDecodeFunctor<Context> decode_;
  Input emission_;
  Input transition_;
  Input length_;
  Output score_;
  Output path_;
};

}  // namespace

void RegisterViterbiDecodeOp(Registry& registry) {
  registry.Add<ViterbiDecodeOp>("viterbi_decode");
}

}  // namespace scull::operators
