// A small BiGRU-CRF tagger with random weights, built from the same operators as Baidu's LAC.
#pragma once

#include "paddle/fluid/inference/model.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/harness/array.h"

namespace scull::test {

inline constexpr int64_t kVocabulary = 50;

#ifdef SCULL_TEST_GPU
inline constexpr Place kDevice = Place::Gpu();
#else
inline constexpr Place kDevice = Place::Cpu();
#endif

Model Load(const ProgramEncoder& writer, const ModelOptions& options = {.device = kDevice});

Tensor RandomTensor(Random& random, const Shape& shape);

// Its input is "words". The outputs are "scores" and "tags"; more can be added. Each of its two
// layers N has the variables "lN.forward.product", ".gates" and ".hidden", the same for "backward",
// and "lN".
// A second input, "offsets" [words, 12], may be added to the embeddings.
ProgramEncoder Tagger(bool with_offsets = false);

// Ids for sentences of these lengths.
Tensor Sentences(const std::vector<int64_t>& lengths, uint64_t seed = 1);

// Equal names, types, shapes and LoD; integers equal, and floats within `tolerance`.
void ExpectSame(const TensorMap& got, const TensorMap& want, float tolerance);

}  // namespace scull::test
