// Threads share out pieces of sequences. A short sequence is one piece; the pieces of a long one
// are joined in a second pass.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling.h"
#include "paddle/fluid/operators/math/jit/scaled_table_kernels.h"
#include "paddle/fluid/operators/math/jit/sequence_pooling_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

constexpr int64_t kPieceRows = 128;
// Wider rows are cut too, so that a few of them keep all threads busy.
constexpr int64_t kPieceColumns = 2048;

template <typename T>
jit::PoolSource<T> SourceOf(Matrix<const T> x) {
  return {.data = x.data, .stride = x.stride, .columns = x.columns};
}

// Some columns of rows that are picked from an int8 table.
struct ScaledSource {
  const jit::ScaledTableKernels& kernels;
  const ScaledRow* picked;
  int64_t first_column;
  int64_t columns;
};

// Calls `visit(floats, row, column)` for strips of columns that together are the piece [begin, end)
// of x. In `floats` the piece starts at `row`, and in x the strip starts at `column`.
template <typename T, typename Visitor>
void ForEachStrip(const jit::PoolSource<T>& x, int64_t begin, int64_t /*end*/,
                  const Visitor& visit) {
  visit(x, begin, 0);
}

template <typename Visitor>
void ForEachStrip(const ScaledSource& x, int64_t begin, int64_t end, const Visitor& visit) {
  constexpr int64_t kStripColumns = 64;  // a cache line of the table, and as floats the L1 cache
  alignas(64) float floats[(kPieceRows + jit::kPoolLookAhead) * kStripColumns];
  for (int64_t column = 0; column < x.columns; column += kStripColumns) {
    const Matrix<float> strip = {floats, end - begin, std::min(kStripColumns, x.columns - column),
                                 kStripColumns};
    x.kernels.expand(x.picked + begin, x.first_column + column, strip);
    visit(SourceOf<float>(strip), 0, column);
  }
}

// Results, and if that has data, the rows that they came from.
template <typename T>
struct Pooled {
  Pooled Columns(int64_t first, int64_t count) const {
    return {ColumnsOrNone(values, first, count), ColumnsOrNone(index, first, count)};
  }

  Matrix<T> values;
  Matrix<int32_t> index;
};

template <typename T, typename Source>
class Pooler {
 public:
  Pooler(const CpuContext& context, const Pooling& pooling, const Source& x, const Pooled<T>& out,
         const Pooled<T>& pieces)
      : kernels_(jit::Get<jit::SequencePoolingKernels<T>>(context)),
        reduce_(pooling.type == SequencePoolType::kMax   ? kernels_.max
                : pooling.type == SequencePoolType::kMin ? kernels_.min
                                                         : kernels_.sum),
        pooling_(pooling),
        offsets_(pooling.offsets),
        x_(x),
        out_(out),
        pieces_(pieces) {}

  // Each sequence is one item of work and each of its rows another. Does the pieces that start at
  // the items [begin, end).
  void ReducePieces(int64_t begin, int64_t end) const {
    const auto ends_before = [&](const int64_t& next_start) {
      return next_start + (&next_start - offsets_.offsets) <= begin;
    };
    const int64_t* const ends = offsets_.offsets + 1;
    int64_t sequence = std::partition_point(ends, ends + offsets_.sequences, ends_before) - ends;
    for (; offsets_[sequence] + sequence < end; ++sequence) {
      const int64_t start = offsets_[sequence];
      const int64_t length = offsets_.Length(sequence);
      const int64_t item = start + sequence;
      if (length <= kPieceRows || pooling_.takes_one_row()) {
        if (item >= begin) ReduceWhole(sequence, start, length);
        continue;
      }
      for (int64_t step = RoundUp(std::max<int64_t>(begin - item, 0), kPieceRows);
           step < std::min(length, end - item); step += kPieceRows) {
        Reduce(start + step, start + std::min(step + kPieceRows, length), 1, pieces_,
               FirstPieceSlot(start, kPieceRows) + step / kPieceRows);
      }
    }
  }

  void JoinPieces(int64_t sequence) const {
    const int64_t length = offsets_.Length(sequence);
    if (length <= kPieceRows) return;
    const int64_t first = FirstPieceSlot(offsets_[sequence], kPieceRows);
    int64_t count = CeilDiv(length, kPieceRows);
    const jit::PoolSource<T> pieces = SourceOf<T>(pieces_.values);
    for (; count > kPieceRows && !IsExtreme(pooling_.type); count = CeilDiv(count, kPieceRows)) {
      for (int64_t i = 0; i < count; i += kPieceRows) {
        reduce_(pieces, first + i, first + std::min(i + kPieceRows, count), 1,
                pieces_.values[first + i / kPieceRows]);
      }
    }
    T* const out = out_.values[sequence];
    reduce_(pieces, first, first + count, pooling_.Divisor<T>(length), out);
    if (out_.index.data == nullptr) return;
    int32_t* const index = out_.index[sequence];
    kernels_.locate(pieces, first, first + count, out, index);
    for (int64_t j = 0; j < x_.columns; ++j) index[j] = pieces_.index[index[j]][j];
  }

 private:
  void ReduceWhole(int64_t sequence, int64_t start, int64_t length) const {
    if (length == 0) {
      std::fill_n(out_.values[sequence], x_.columns, static_cast<T>(pooling_.pad_value));
      if (out_.index.data != nullptr) std::fill_n(out_.index[sequence], x_.columns, -1);
    } else if (pooling_.takes_one_row()) {
      const int64_t only = pooling_.OneRow(sequence);
      ForEachStrip(x_, only, only + 1,
                   [&](const jit::PoolSource<T>& x, int64_t row, int64_t column) {
                     std::copy_n(x[row], x.columns, out_.values[sequence] + column);
                   });
    } else {
      Reduce(start, start + length, pooling_.Divisor<T>(length), out_, sequence);
    }
  }

  void Reduce(int64_t begin, int64_t end, T divisor, const Pooled<T>& to, int64_t row) const {
    ForEachStrip(x_, begin, end, [&](const jit::PoolSource<T>& x, int64_t first, int64_t column) {
      T* const values = to.values[row] + column;
      reduce_(x, first, first + end - begin, divisor, values);
      if (to.index.data == nullptr) return;
      int32_t* const index = to.index[row] + column;
      kernels_.locate(x, first, first + end - begin, values, index);
      for (int64_t j = 0; j < x.columns; ++j) index[j] += static_cast<int32_t>(begin - first);
    });
  }

  const jit::SequencePoolingKernels<T>& kernels_;
  typename jit::SequencePoolingKernels<T>::Reduce reduce_;
  const Pooling& pooling_;
  RowOffsets offsets_;
  Source x_;
  Pooled<T> out_;
  Pooled<T> pieces_;
};

// `check(begin, end)` sees each row once, as a rule on the thread that is about to read it.
template <typename T, typename Source>
void Pool(
    const CpuContext& context, const Pooling& pooling, const Source& x, const Pooled<T>& out,
    FunctionRef<void(int64_t, int64_t)> check = [](int64_t, int64_t) {}) {
  const RowOffsets& offsets = pooling.offsets;
  const bool has_pieces = pooling.longest > kPieceRows && !pooling.takes_one_row();
  const int64_t slots = FirstPieceSlot(offsets.rows, kPieceRows);
  Scratch scratch(context);
  Pooled<T> pieces;
  if (has_pieces) {
    pieces.values = TakeMatrix<T>(scratch, slots, x.columns);
    if (out.index.data != nullptr) pieces.index = TakeMatrix<int32_t>(scratch, slots, x.columns);
  }

  const int64_t bands = CeilDiv(x.columns, kPieceColumns);
  const int64_t band_columns = RoundUp(CeilDiv(x.columns, bands), 16);
  const auto pooler = [&](int64_t band) {
    Source part = x;
    part.first_column = band * band_columns;
    part.columns = std::min(band_columns, x.columns - part.first_column);
    return Pooler<T, Source>(context, pooling, part, out.Columns(part.first_column, part.columns),
                             pieces.Columns(part.first_column, part.columns));
  };
  ParallelForRuns(context, bands, offsets.rows + offsets.sequences,
                  pooling.takes_one_row() ? 1 : band_columns,
                  [&](int64_t band, int64_t begin, int64_t end) {
                    if (band == 0)
                      check(std::min(begin, offsets.rows), std::min(end, offsets.rows));
                    pooler(band).ReducePieces(begin, end);
                  });
  if (!has_pieces) return;
  ParallelForRuns(context, bands, offsets.sequences, 1 + slots / offsets.sequences * band_columns,
                  [&](int64_t band, int64_t begin, int64_t end) {
                    const Pooler<T, Source> part = pooler(band);
                    for (int64_t i = begin; i < end; ++i) part.JoinPieces(i);
                  });
}

struct IdColumn {
  // Throws unless these ids are padding or name a row.
  void Check(int64_t begin, int64_t end, int64_t table_rows, int64_t padding_idx) const {
    const auto outside = [rows = static_cast<uint64_t>(table_rows)](uint64_t id) {
      return id >= rows;
    };
    const int64_t* const last = ids.data() + end;
    for (const int64_t* id = ids.data() + begin; (id = std::find_if(id, last, outside)) != last;
         ++id) {
      SCULL_ENFORCE(IsPadding(*id, padding_idx), kBadIdMessage, *id,
                    (id - ids.data()) * columns + column, table_rows);
    }
  }

  std::span<const int64_t> ids;
  int64_t column;
  int64_t columns;
};

void ForEachIdColumn(const CpuContext& context, const Tensor& ids,
                     FunctionRef<void(const IdColumn&)> visit) {
  const int64_t columns = ids.shape().Product(1, ids.rank());
  if (columns == 1 && ids.dtype() == DataType::kInt64) return visit({ids.values<int64_t>(), 0, 1});
  Scratch scratch(context);
  const std::span<int64_t> copy = scratch.TakeHost<int64_t>(ids.dim(0));
  for (int64_t column = 0; column < columns; ++column) {
    context.ParallelFor(ids.dim(0), 2, [&](int64_t begin, int64_t end) {
      VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
        const Id* const from = ids.data<Id>() + column;
        for (int64_t i = begin; i < end; ++i) copy[i] = from[i * columns];
      });
    });
    visit({copy, column, columns});
  }
}

}  // namespace

void PoolSequences(const CpuContext& context, const Pooling& pooling, const Tensor& x, Tensor* out,
                   Tensor* index) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    Pool<T>(context, pooling, SourceOf(StepRows<T>(x)),
            {StepRows<T>(*out), StepRowsOrNone<int32_t>(index)});
  });
}

void LookUpAndPool(const CpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const Tensor& table, const Tensor& ids, Tensor* out, Tensor* index) {
  VisitFloat(table.dtype(), [&]<typename T>() {
    const int64_t width = table.columns();
    Scratch scratch(context);
    T* const zeros = scratch.Take<T>(width);
    std::fill_n(zeros, width, T{0});
    const Matrix<const T> rows = table.matrix<T>();
    const Pooled<T> all = {StepRows<T>(*out), StepRowsOrNone<int32_t>(index)};
    ForEachIdColumn(context, ids, [&](const IdColumn& list) {
      const auto check = [&](int64_t begin, int64_t end) {
        list.Check(begin, end, rows.rows, padding_idx);
      };
      if (width == 0) return check(0, ids.dim(0));
      const jit::PoolSource<T> source = {.data = rows.data,
                                         .stride = rows.stride,
                                         .ids = list.ids,
                                         .table_rows = static_cast<uint64_t>(rows.rows),
                                         .padding_id = padding_idx,
                                         .zeros = zeros,
                                         .columns = width};
      Pool(context, pooling, source, all.Columns(list.column * width, width), check);
    });
  });
}

void LookUpAndPool(const CpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const ScaledTable& table, const Tensor& ids, Tensor* out, Tensor* index) {
  const int64_t width = table.values.columns;
  Scratch scratch(context);
  ScaledRow* const picked = scratch.Take<ScaledRow>(ids.dim(0) + jit::kPoolLookAhead);
  std::fill_n(picked + ids.dim(0), jit::kPoolLookAhead, ScaledRow());
  const ScaledSource source = {jit::Get<jit::ScaledTableKernels>(context), picked, 0, width};
  const Pooled<float> all = {StepRows<float>(*out), StepRowsOrNone<int32_t>(index)};
  ForEachIdColumn(context, ids, [&](const IdColumn& list) {
    context.ParallelFor(ids.dim(0), 8, [&](int64_t begin, int64_t end) {
      list.Check(begin, end, table.rows, padding_idx);
      for (int64_t i = begin; i < end; ++i) {
        picked[i] = list.ids[i] != padding_idx ? table[list.ids[i]] : ScaledRow();
      }
    });
    if (width > 0) Pool(context, pooling, source, all.Columns(list.column * width, width));
  });
}

}  // namespace scull::math::detail
