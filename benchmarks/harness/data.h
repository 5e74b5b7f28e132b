// Inputs for the benchmarks, on the device under test. Each benchmark gets the same on every run.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::bench {

// Uniform in [low, high); for an integer type, rounded down.
Tensor RandomTensor(const Shape& shape, DataType dtype = DataType::kFloat32, double low = -1,
                    double high = 1);

// Sequences with `sequences * mean_length` rows in all, skewed as sentences are: most are short,
// and the longest is up to about four times the mean. The lengths are a formula of the two
// arguments alone, so that a script can give another library the same.
Lod SkewedLod(int64_t sequences, int64_t mean_length);

// Rows of `width` in such sequences.
Tensor RandomRagged(int64_t sequences, int64_t mean_length, int64_t width,
                    DataType dtype = DataType::kFloat32, double low = -1, double high = 1);

// The harness calls this before each benchmark.
void RestartRandomData();

}  // namespace scull::bench
