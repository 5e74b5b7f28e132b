// Small models to train, and batches for them. Each has the output "loss".
#pragma once

#include "paddle/fluid/training/trainer.h"
#include "tests/inference/tagger.h"

namespace scull::test {

// "y" = x w, with w = (1, 2) at first, and the loss (y - target)^2 of each row.
GraphBuilder Regression();
// `x` has two columns.
TensorMap RegressionBatch(const std::vector<float>& x, const std::vector<float>& target);

struct TaggerOptions {
  bool sparse = false;
  bool mean = false;  // whether the loss is one number, or one for each sentence
  double dropout = 0;
  uint64_t seed = 0;
};

// A BiGRU-CRF from "words" to "tags". The loss needs "labels" too. Its table is "table.w".
GraphBuilder TrainableTagger(const TaggerOptions& options = {});
// A word's label depends on the word alone.
TensorMap TaggerBatch(const std::vector<int64_t>& lengths, uint64_t seed);
// Tagger batches of unequal sizes, and several of those as one.
std::vector<TensorMap> TaggerBatches(int count);
TensorMap Concatenated(std::span<const TensorMap> batches);

// x [rows, 3] goes through the batch norm "norm", dropout and the layer "head" to "scores".
GraphBuilder Classifier();
TensorMap ClassifierBatch(int64_t rows, uint64_t seed);

}  // namespace scull::test
