#include "paddle/fluid/operators/math/blas.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// M x K x N.
void Gemm(State& state, const Shape& shape) {
  const Tensor a = RandomTensor({shape[0], shape[1]});
  const Tensor b = RandomTensor({shape[1], shape[2]});
  Tensor c;
  const math::GemmFunctor<Context> gemm;
  Measure(state, {.flops = 2 * shape.numel(), .bytes = a.bytes() + b.bytes()},
          [&] { gemm(context(), a, b, &c); });
}

// Batch x M x K x N, with y transposed as in attention.
void MatMul(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[1], shape[2]});
  const Tensor y = RandomTensor({shape[0], shape[3], shape[2]});
  Tensor out;
  const math::MatMulFunctor<Context> matmul({.transpose_y = true});
  Measure(state, {.flops = 2 * shape.numel()}, [&] { matmul(context(), x, y, &out); });
}

void Gemv(State& state, const Shape& shape) {
  const Tensor a = RandomTensor(shape);
  const Tensor x = RandomTensor({shape[1]});
  Tensor y;
  const math::GemvFunctor<Context> gemv;
  Measure(state, {.bytes = a.bytes()}, [&] { gemv(context(), a, x, &y); });
}

// Unknowns x systems.
void Trsm(State& state, const Shape& shape) {
  const double scale = 1.0 / static_cast<double>(shape[0]);
  const Tensor a = RandomTensor({shape[0], shape[0]}, DataType::kFloat32, -scale, scale);
  const Tensor b = RandomTensor(shape);
  Tensor x;
  const math::TrsmFunctor<Context> trsm({.unit_diagonal = true});
  Measure(state, {.flops = shape[0] * shape.numel()}, [&] { trsm(context(), a, b, &x); });
}

void Axpy(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y = RandomTensor(shape);
  const math::AxpyFunctor<Context> axpy(0.5);
  Measure(state, {.bytes = 3 * x.bytes()}, [&] { axpy(context(), x, &y); });
}

void Dot(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(shape);
  Tensor sum;
  const math::DotFunctor<Context> dot;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { dot(context(), x, y, &sum); });
}

const Benchmark kGemm("blas_gemm", Gemm, {{8, 768, 3072}, {512, 768, 768}, {2048, 2048, 2048}});
const Benchmark kMatMul("blas_matmul", MatMul, {{96, 128, 64, 128}});
const Benchmark kGemv("blas_gemv", Gemv, {{8192, 4096}});
const Benchmark kTrsm("blas_trsm", Trsm, {{1024, 1024}});
const Benchmark kAxpy("blas_axpy", Axpy, {{1 << 25}});
const Benchmark kDot("blas_dot", Dot, {{1 << 25}});

}  // namespace
}  // namespace scull::bench
