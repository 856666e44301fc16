#include "lib/matrix/blas_product.h"

#include <cblas.h>

#include <algorithm>

#include "lib/matrix/convert.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

struct Extent {
  std::size_t rows = 0;
  std::size_t depth = 0;
  std::size_t cols = 0;
};

// OpenBLAS itself cuts the inner dimension into runs of about 256, so such slices cost no speed.
Extent slice_extent(const Block& a, const Block& b) {
  constexpr std::size_t multiplications = std::size_t{1} << 29U;
  constexpr std::size_t entries_of_a = std::size_t{1} << 21U;
  std::size_t deepest = entries_of_a;
  if (a.element == Element::float32) deepest = b.cols == 1 ? deepest_sgemv : deepest_sgemm;
  const std::size_t cols = std::min<std::size_t>(b.cols, 4096);
  const std::size_t area = std::min(entries_of_a, multiplications / cols);
  const std::size_t tall = b.cols == 1 ? 1 : std::min<std::size_t>(a.rows, 512);
  const std::size_t depth = std::min({a.cols, deepest, area / tall / 256 * 256});
  return {std::min(a.rows, area / depth), depth, cols};
}

// c = a·b + keep·c, where the rows of a are `inner` apart and those of b and c `width` apart.
template <class T>
void multiply_slice(Extent slice, const T* a, int inner, const T* b, int width, T keep, T* c) {
  const auto m = static_cast<int>(slice.rows);
  const auto k = static_cast<int>(slice.depth);
  const auto n = static_cast<int>(slice.cols);
  constexpr auto order = CblasRowMajor;
  constexpr auto plain = CblasNoTrans;
  // gemv scales c rather than overwriting it, and c may hold any bits.
  if (width == 1 && keep == 0) std::fill_n(c, m, T{});
  if constexpr (std::is_same_v<T, double>) {
    if (width == 1) return cblas_dgemv(order, plain, m, k, 1, a, inner, b, 1, 1, c, 1);
    cblas_dgemm(order, plain, plain, m, n, k, 1, a, inner, b, width, keep, c, width);
  } else {
    if (width == 1) return cblas_sgemv(order, plain, m, k, 1, a, inner, b, 1, 1, c, 1);
    cblas_sgemm(order, plain, plain, m, n, k, 1, a, inner, b, width, keep, c, width);
  }
}

template <class T>
class BlasProduct final : public Computation {
 public:
  BlasProduct(Block a, Block b)
      : a_(std::move(a)),
        b_(std::move(b)),
        slice_(slice_extent(a_, b_)),
        c_(a_.rows * b_.cols * sizeof(T)) {
    if (std::is_same_v<T, float> && a_.cols > longest_float32_sum) total_.resize(a_.rows * b_.cols);
  }

  double advance() override {
    const Extent slice{std::min(slice_.rows, a_.rows - next_.rows),
                       std::min(slice_.depth, a_.cols - next_.depth),
                       std::min(slice_.cols, b_.cols - next_.cols)};
    multiply_slice<T>(
        slice, &a_.values.as<T>()[(next_.rows * a_.cols) + next_.depth], static_cast<int>(a_.cols),
        &b_.values.as<T>()[(next_.depth * b_.cols) + next_.cols], static_cast<int>(b_.cols),
        summed_ == 0 ? 0 : 1, &c_.as<T>()[(next_.rows * b_.cols) + next_.cols]);
    summed_ += slice.depth;
    next_.depth += slice.depth;
    const bool tile_done = next_.depth == a_.cols;
    if (!total_.empty() && (tile_done || summed_ >= longest_float32_sum)) move_to_total(slice);
    if (tile_done) next_tile(slice);
    done_ += volume(slice);
    return next_.rows == a_.rows ? 1 : done_ / volume({a_.rows, a_.cols, b_.cols});
  }

  Block result() override {
    if (total_.empty()) return dense_block(a_.element, a_.rows, b_.cols, c_.bytes());
    return to_element(dense_block(a_.rows, b_.cols, std::move(total_)), a_.element);
  }

 private:
  static double volume(Extent extent) {
    return static_cast<double>(extent.rows * extent.depth) * static_cast<double>(extent.cols);
  }

  void move_to_total(Extent slice) {
    for (std::size_t i = next_.rows; i < next_.rows + slice.rows; ++i) {
      const std::size_t first = (i * b_.cols) + next_.cols;
      add_scaled(1, c_.as<const T>().subspan(first, slice.cols), std::span(total_).subspan(first));
    }
    summed_ = 0;
  }

  void next_tile(Extent slice) {
    summed_ = 0;
    next_ = {next_.rows, 0, next_.cols + slice.cols};
    if (next_.cols == b_.cols) next_ = {next_.rows + slice.rows, 0, 0};
  }

  Block a_;
  Block b_;
  Extent slice_;
  Buffer c_;
  std::vector<double> total_;  // Only for long float32 sums.
  Extent next_;
  std::size_t summed_ = 0;  // Terms in the current tile of c_.
  double done_ = 0;
};

class OnOneBlasThread final : public Computation {
 public:
  explicit OnOneBlasThread(std::unique_ptr<Computation> inner) : inner_(std::move(inner)) {}

  double advance() override {
    const int threads = openblas_get_num_threads();
    openblas_set_num_threads(1);
    const double done = inner_->advance();
    openblas_set_num_threads(threads);
    return done;
  }

  Block result() override { return inner_->result(); }

 private:
  std::unique_ptr<Computation> inner_;
};

}  // namespace

void add_blas_gram(std::span<const double> a, std::size_t cols, std::span<double> sums) {
  // Bands keep the scratch small.
  constexpr std::size_t band = 512;
  if (a.empty()) return;
  const Buffer scratch(std::min(band, cols) * cols * sizeof(double));
  const std::span<double> lines = scratch.as<double>();
  const auto stride = static_cast<int>(cols);
  const auto rows = static_cast<int>(a.size() / cols);
  for (std::size_t top = 0; top < cols; top += band) {
    const std::size_t end = std::min(cols, top + band);
    const auto height = static_cast<int>(end - top);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, height, static_cast<int>(top), rows, 1,
                &a[top], stride, a.data(), stride, 0, lines.data(), stride);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, height, rows, 1, &a[top], stride, 0,
                &lines[top], stride);
    for (std::size_t i = top; i < end; ++i) {
      add_scaled(1, std::span<const double>(lines).subspan((i - top) * cols, i + 1),
                 sums.subspan(i * (i + 1) / 2));
    }
  }
}

std::unique_ptr<Computation> on_one_blas_thread(std::unique_ptr<Computation> computation) {
  return std::make_unique<OnOneBlasThread>(std::move(computation));
}

std::unique_ptr<Computation> start_blas_product(Block a, Block b) {
  if (a.element == Element::float32) {
    return std::make_unique<BlasProduct<float>>(std::move(a), std::move(b));
  }
  return std::make_unique<BlasProduct<double>>(std::move(a), std::move(b));
}

void set_blas_threads(int threads) { openblas_set_num_threads(threads); }

}  // namespace firstk
