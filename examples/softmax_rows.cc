// One functor alone, on the caller's memory: it needs no model, no protobuf and no BLAS.
//
//   $ softmax_rows
//   0.090 0.245 0.665
//   0.500 0.500 0.000
#include <cmath>
#include <cstdio>

#include "paddle/fluid/operators/math/softmax.h"

int main() {
  const float logits[] = {1, 2, 3, 1000, 1000, -INFINITY};
  const scull::CpuContext cpu;  // owns the threads, so a program makes one and keeps it
  const scull::math::SoftmaxFunctor<scull::CpuContext> softmax({.axis = -1});

  scull::Tensor probabilities;  // the functor gives it a type, a shape and memory
  softmax(cpu, scull::Tensor::Borrow(logits, {2, 3}), &probabilities);

  const scull::Matrix<float> rows = probabilities.matrix<float>();
  for (int64_t i = 0; i < rows.rows; ++i) {
    std::printf("%.3f %.3f %.3f\n", rows[i][0], rows[i][1], rows[i][2]);
  }
}
