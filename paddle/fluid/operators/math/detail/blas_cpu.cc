// blas on the CPU: single-threaded OpenBLAS calls, on tiles that depend on the shapes alone.
#include <algorithm>
#include <limits>
#include <numeric>
#include <type_traits>

#include "paddle/fluid/operators/math/detail/blas.h"
#include "paddle/fluid/platform/dynload/openblas.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

namespace cblas = dynload::cblas;

// About as many multiply-adds take the time of one element of CpuOptions::grain.
constexpr int64_t kMultipliesPerElement = 8;

// On a Cortex-A53, OpenBLAS 0.3.21 reads one float past the last row when it packs rows of
// odd width (sgemm_tcopy_8). At the end of a matrix that can fault.
template <typename T>
constexpr bool PackingMayOverrun([[maybe_unused]] int width) {
#if defined(__aarch64__)
  return std::is_same_v<T, float> && width % 2 != 0;
#else
  return false;
#endif
}

template <typename T>
const cblas::Routines<T>& Routines() {
  return dynload::Require<dynload::OpenBlas>().For<T>();
}

dynload::OpenBlas::Turn TakeTurn() {
  return dynload::OpenBlas::Turn(dynload::Require<dynload::OpenBlas>());
}

int Narrow(int64_t size) {
  if (size > std::numeric_limits<int>::max()) {
    Fail(ErrorCode::kUnsupported,
         "blas: on the CPU, row strides and inner dimensions must be below 2^31, got {}", size);
  }
  return static_cast<int>(size);
}

cblas::Transpose Flag(bool transposed) {
  return transposed ? cblas::kTranspose : cblas::kNoTranspose;
}

// A part of one result of a batch.
struct Tile {
  int64_t item, row, column;
  int rows, columns;
};

// Each tile packs its own rows of a and columns of b, so tiles stay as large and as square as they
// can while there are enough of them to share out.
class Tiling {
 public:
  explicit Tiling(const StridedProduct& product) : p_(product), rows_(p_.m), columns_(p_.n) {
    while (ShouldHalve()) {
      int64_t& side = rows_ >= columns_ ? rows_ : columns_;
      side = RoundUp(CeilDiv(side, 2), kSideStep);
    }
  }

  int64_t count() const { return p_.batch * CeilDiv(p_.m, rows_) * CeilDiv(p_.n, columns_); }

  // With few rows or columns, the time goes to reading the other factor.
  int64_t cost() const {
    const int64_t per_term = std::max(rows_ * columns_ / kMultipliesPerElement, rows_ + columns_);
    return per_term * std::max<int64_t>(p_.k, 1);
  }

  Tile operator[](int64_t index) const {
    const int64_t across = CeilDiv(p_.n, columns_);
    const int64_t down = CeilDiv(p_.m, rows_);
    const int64_t row = index / across % down * rows_;
    const int64_t column = index % across * columns_;
    return {index / across / down, row, column, Narrow(std::min(rows_, p_.m - row)),
            Narrow(std::min(columns_, p_.n - column))};
  }

 private:
  static constexpr int64_t kSideStep = 16;
  static constexpr int64_t kLongestSide = 512;
  static constexpr int64_t kEnoughTiles = 8;
  static constexpr int64_t kCostWorthHalving = int64_t{1} << 20;

  bool ShouldHalve() const {
    const int64_t side = std::max(rows_, columns_);
    return side > kLongestSide ||
           (side > 2 * kSideStep && count() < kEnoughTiles && cost() >= kCostWorthHalving);
  }

  const StridedProduct& p_;
  int64_t rows_;
  int64_t columns_;
};

template <typename T>
void ScaleTile(const StridedProduct& p, const Tile& tile) {
  const auto beta = static_cast<T>(p.beta);
  for (int row = 0; row < tile.rows; ++row) {
    T* c = p.c.At<T>(tile.item, tile.row + row, tile.column);
    if (beta == 0) {
      std::fill_n(c, tile.columns, T{0});
    } else {
      Routines<T>().scal(tile.columns, beta, c, 1);
    }
  }
}

// y += alpha op(matrix) x, where op(matrix) is [rows, k] and starts at `first`.
template <typename T>
void AddMatrixVector(const StridedProduct& p, const Factor& matrix, const T* first, int rows,
                     const T* x, int64_t x_step, T* y, int64_t y_step) {
  const int k = Narrow(p.k);
  Routines<T>().gemv(cblas::kRowMajor, Flag(matrix.transposed), matrix.transposed ? k : rows,
                     matrix.transposed ? rows : k, static_cast<T>(p.alpha), first,
                     Narrow(matrix.stride), x, Narrow(x_step), 1, y, Narrow(y_step));
}

template <typename T>
void MultiplyTile(const StridedProduct& p, const Tile& tile) {
  if (p.only_scales()) return ScaleTile<T>(p, tile);
  const T* a = p.a.At<const T>(tile.item, tile.row, 0);
  const T* b = p.b.At<const T>(tile.item, 0, tile.column);
  T* c = p.c.At<T>(tile.item, tile.row, tile.column);
  const auto turn = TakeTurn();
  if (tile.rows > 1 && tile.columns > 1) {
    const auto add_terms = [&](int first, int count, double beta) {
      Routines<T>().gemm(cblas::kRowMajor, Flag(p.a.transposed), Flag(p.b.transposed), tile.rows,
                         tile.columns, count, static_cast<T>(p.alpha),
                         a + first * p.a.column_step(), Narrow(p.a.stride),
                         b + first * p.b.row_step(), Narrow(p.b.stride), static_cast<T>(beta), c,
                         Narrow(p.c.stride));
    };
    const int k = Narrow(p.k);
    // A lone row is packed without harm, and an overrun of the row before it stays in the matrix.
    const bool last_apart = k > 1 && ((p.a.transposed && PackingMayOverrun<T>(tile.rows)) ||
                                      (!p.b.transposed && PackingMayOverrun<T>(tile.columns)));
    add_terms(0, last_apart ? k - 1 : k, p.beta);
    if (last_apart) add_terms(k - 1, 1, 1);
    return;
  }
  // gemv packs nothing. Whether its own beta = 0 clears a NaN differs between releases.
  if (p.beta != 1) ScaleTile<T>(p, tile);
  if (tile.rows == 1) {
    AddMatrixVector(p, p.b.Transposed(), b, tile.columns, a, p.a.column_step(), c, 1);
  } else {
    AddMatrixVector(p, p.a, a, tile.rows, b, p.b.row_step(), c, p.c.stride);
  }
}

// Solves `count` systems of order n in place: the rows of x if options.right, or else its columns.
template <typename T>
void SolveTile(const CpuContext& context, const TrsmOptions& options, Matrix<const T> triangle,
               int count, T* x, int64_t stride) {
  const int n = Narrow(triangle.rows);
  const auto solve = [&](int systems, T* first, int64_t row_stride) {
    const auto turn = TakeTurn();
    Routines<T>().trsm(cblas::kRowMajor, options.right ? cblas::kRight : cblas::kLeft,
                       options.upper ? cblas::kUpper : cblas::kLower, Flag(options.transpose),
                       options.unit_diagonal ? cblas::kUnit : cblas::kNonUnit,
                       options.right ? systems : n, options.right ? n : systems,
                       static_cast<T>(options.alpha), triangle.data, Narrow(triangle.stride), first,
                       Narrow(row_stride));
  };
  if (options.right || !PackingMayOverrun<T>(count)) return solve(count, x, stride);

  // The odd column is solved in a copy, which has room for the overrun.
  const int last = count - 1;
  if (last > 0) solve(last, x, stride);
  Scratch scratch(context);
  T* const column = scratch.Take<T>(int64_t{n} + 1);
  for (int i = 0; i < n; ++i) column[i] = x[i * stride + last];
  solve(1, column, 1);
  for (int i = 0; i < n; ++i) x[i * stride + last] = column[i];
}

constexpr int64_t kVectorBlock = 8192;

// Calls `body(first, count)` for each block of a vector.
void ForEachBlock(const CpuContext& context, int64_t size, FunctionRef<void(int64_t, int)> body) {
  context.ParallelFor(CeilDiv(size, kVectorBlock), kVectorBlock, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kVectorBlock; first < end * kVectorBlock; first += kVectorBlock) {
      body(first, Narrow(std::min(kVectorBlock, size - first)));
    }
  });
}

}  // namespace

void Multiply(const CpuContext& context, const StridedProduct& product) {
  if (product.empty()) return;
  const Tiling tiles(product);
  VisitFloat(product.dtype, [&]<typename T>() {
    context.ParallelFor(tiles.count(), tiles.cost(), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) MultiplyTile<T>(product, tiles[index]);
    });
  });
}

void SolveTriangular(const CpuContext& context, const TrsmOptions& options, const Tensor& a,
                     Tensor* x) {
  constexpr int64_t kSystemsPerTile = 128;
  const int n = Narrow(a.columns());
  const int64_t batch = a.rows() / n;
  const int64_t systems = x->numel() / batch / n;
  const int64_t tiles = CeilDiv(systems, kSystemsPerTile);
  const int64_t cost = int64_t{n} * n * CeilDiv(systems / tiles, 2 * kMultipliesPerElement);
  const Factor triangles = FactorOf(a, false);
  const MatrixBatch<void> solutions = ResultOf(x);
  VisitFloat(a.dtype(), [&]<typename T>() {
    context.ParallelFor(batch * tiles, cost, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const int64_t item = index / tiles;
        const int64_t first = index % tiles * kSystemsPerTile;
        const int count = Narrow(std::min(kSystemsPerTile, systems - first));
        T* const start =
            options.right ? solutions.At<T>(item, first, 0) : solutions.At<T>(item, 0, first);
        SolveTile<T>(context, options, {triangles.At<const T>(item, 0, 0), n, n, triangles.stride},
                     count, start, solutions.stride);
      }
    });
  });
}

void Axpy(const CpuContext& context, double alpha, const Tensor& x, Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    ForEachBlock(context, x.numel(), [&](int64_t first, int count) {
      Routines<T>().axpy(count, static_cast<T>(alpha), x.data<T>() + first, 1, y->data<T>() + first,
                         1);
    });
  });
}

void Scal(const CpuContext& context, double alpha, Tensor* x) {
  VisitFloat(x->dtype(), [&]<typename T>() {
    ForEachBlock(context, x->numel(), [&](int64_t first, int count) {
      Routines<T>().scal(count, static_cast<T>(alpha), x->data<T>() + first, 1);
    });
  });
}

void DotOrAsum(const CpuContext& context, const Tensor& x, const Tensor* y, Tensor* sum) {
  Scratch scratch(context);
  const std::span<double> parts = scratch.TakeHost<double>(CeilDiv(x.numel(), kVectorBlock));
  VisitFloat(x.dtype(), [&]<typename T>() {
    ForEachBlock(context, x.numel(), [&](int64_t first, int count) {
      const T* values = x.data<T>() + first;
      parts[first / kVectorBlock] =
          y != nullptr ? Routines<T>().dot(count, values, 1, y->data<T>() + first, 1)
                       : Routines<T>().asum(count, values, 1);
    });
    *sum->data<T>() = static_cast<T>(std::accumulate(parts.begin(), parts.end(), 0.0));
  });
}

}  // namespace scull::math::detail
