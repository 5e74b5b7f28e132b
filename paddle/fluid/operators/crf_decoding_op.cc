#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/crf_decoding.h"

namespace scull::operators {
namespace {

template <typename Context>
class CrfDecodingOp {
 public:
  CrfDecodingOp(const Context& /*context*/, OpBuilder& op)
      : emission_(op.In("Emission")),
        transition_(op.In("Transition")),
        length_(op.OptionalIn("Length")),
        label_(op.OptionalIn("Label")),
        path_(op.Out("ViterbiPath")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::CrfDecodingFunctor<Context>()(context, frame[emission_], frame[transition_],
                                        frame[length_], frame[label_], frame[path_]);
  }

 private:
  Input emission_;
  Input transition_;
  OptionalInput length_;
  OptionalInput label_;
  Output path_;
};

}  // namespace

void RegisterCrfDecodingOp(Registry& registry) { registry.Add<CrfDecodingOp>("crf_decoding"); }

}  // namespace scull::operators
