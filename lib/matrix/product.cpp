#include "lib/matrix/product.h"

#include <algorithm>

#include "lib/matrix/blas_product.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/gf256.h"

// Eigen's sparse products cannot pause, and tie 64-bit offsets to 64-bit column indices.

namespace firstk {
namespace {

/// A product that is formed one row of the result at a time.
class RowwiseProduct : public Computation {
 public:
  RowwiseProduct(Block a, Block b) : a_(std::move(a)), b_(std::move(b)) {}

  double advance() final {
    constexpr std::size_t multiplications_per_slice = std::size_t{1} << 21U;
    for (std::size_t work = 0; work < multiplications_per_slice && next_row_ < a_.rows;) {
      work += 1 + multiply_row(next_row_++);
    }
    if (next_row_ == a_.rows) return 1;
    return static_cast<double>(next_row_) / static_cast<double>(a_.rows);
  }

 protected:
  /// Returns about how many operations it took.
  virtual std::size_t multiply_row(std::size_t index) = 0;

  [[nodiscard]] const Block& a() const { return a_; }
  [[nodiscard]] const Block& b() const { return b_; }

 private:
  Block a_;
  Block b_;
  std::size_t next_row_ = 0;
};

template <class T>
class DenseResult final : public RowwiseProduct {
 public:
  using RowwiseProduct::RowwiseProduct;

  Block result() override { return dense_block(a().element, a().rows, b().cols, c_.bytes()); }

 private:
  std::size_t multiply_row(std::size_t index) override {
    const Row<T> left = a().template row<T>(index);
    const std::span<T> out = c_.as<T>().subspan(index * b().cols, b().cols);
    if (out.size() == 1 && !b().sparse) {
      const std::span<const T> x = b().values.template as<T>();
      T sum{};
      for (std::size_t e = 0; e < left.values.size(); ++e)
        sum += left.values[e] * x[left.column(e)];
      out[0] = sum;
      return left.values.size();
    }
    std::fill(out.begin(), out.end(), T{});
    std::size_t work = out.size();
    for (std::size_t e = 0; e < left.values.size(); ++e) {
      const Row<T> right = b().template row<T>(left.column(e));
      add_row(left.values[e], right, out);
      work += 1 + right.values.size();
    }
    return work;
  }

  static void add_row(T factor, Row<T> row, std::span<T> out) {
    if (row.columns.empty()) {
      for (std::size_t j = 0; j < row.values.size(); ++j) out[j] += factor * row.values[j];
    }
    for (std::size_t e = 0; e < row.columns.size(); ++e) {
      out[row.columns[e]] += factor * row.values[e];
    }
  }

  Buffer c_{a().rows * b().cols * sizeof(T)};
};

/// Gustavson's method: each row is summed in a dense scratch row.
template <class T>
class SparseResult final : public RowwiseProduct {
 public:
  using RowwiseProduct::RowwiseProduct;

  Block result() override { return std::move(c_).finish(b().cols); }

 private:
  std::size_t multiply_row(std::size_t index) override {
    const Row<T> left = a().template row<T>(index);
    std::size_t work = 0;
    for (std::size_t e = 0; e < left.values.size(); ++e) {
      const Row<T> right = b().template row<T>(left.columns[e]);
      for (std::size_t f = 0; f < right.values.size(); ++f) {
        const std::uint32_t column = right.columns[f];
        const T term = left.values[e] * right.values[f];
        if (is_touched_[column]) {
          sums_.as<T>()[column] += term;
        } else {
          is_touched_[column] = true;
          touched_.push_back(column);
          sums_.as<T>()[column] = term;
        }
      }
      work += 1 + right.values.size();
    }
    std::sort(touched_.begin(), touched_.end());
    for (const std::uint32_t column : touched_) {
      const T sum = sums_.as<T>()[column];
      if (sum != T{}) c_.add(column, sum);
      is_touched_[column] = false;
    }
    touched_.clear();
    c_.end_row();
    return work;
  }

  SparseRows<T> c_;
  Buffer sums_{b().cols * sizeof(T)};
  std::vector<bool> is_touched_ = std::vector<bool>(b().cols);
  std::vector<std::uint32_t> touched_;
};

}  // namespace

std::unique_ptr<Computation> start_product(Block a, Block b) {
  if (a.element == Element::gf256) return gf256::start_product(to_dense(a), to_dense(b));
  if (!a.sparse && !b.sparse && a.element != Element::int64 && a.entries() > 0 && b.cols > 0) {
    return start_blas_product(std::move(a), std::move(b));
  }
  return with_number_type(a.element, [&]<class T>(T) -> std::unique_ptr<Computation> {
    if (a.sparse && b.sparse) return std::make_unique<SparseResult<T>>(std::move(a), std::move(b));
    return std::make_unique<DenseResult<T>>(std::move(a), std::move(b));
  });
}

}  // namespace firstk
