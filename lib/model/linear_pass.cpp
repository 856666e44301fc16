#include "lib/model/linear_pass.h"

#include <array>
#include <vector>

#include "lib/matrix/simd.h"

namespace firstk {
namespace {

constexpr std::size_t lanes = 4;
constexpr std::size_t cache_line = 64;

struct Pass {
  const Block& features;
  std::span<const double> parameters;
  const RowStep& step;
  std::span<double> sums;
  std::size_t width = features.cols + 1;
  std::size_t inputs = parameters.size() / width;
  std::size_t outputs = sums.size() / width;
};

// A band of rows shares each load of the parameters and of the sums. It is read from memory once,
// and its second use finds it in the cache. Each of the two uses fetches half of the next band.
template <std::size_t height, class T>
struct Band {
  const T* first;
  std::size_t cols;

  void fetch(std::size_t half, std::size_t column) const {
    const auto next = reinterpret_cast<std::uintptr_t>(first + (height * cols));
    const std::uintptr_t place = next + (((half * cols) + column) * sizeof(T) * height / 2);
    static_assert(lanes * sizeof(T) * height / 2 <= cache_line);
    __builtin_prefetch(reinterpret_cast<const void*>(place));  // NOLINT(performance-no-int-to-ptr)
  }

  FIRSTK_IN_KERNEL void scores(const double* weights, double* out, std::size_t stride) const {
    std::array<std::array<double, lanes>, height> partial{};
    std::size_t j = 0;
    for (; j + lanes <= cols; j += lanes) {
      fetch(0, j);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < height; ++i) {
#pragma omp simd
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          partial[i][lane] += static_cast<double>(first[(i * cols) + j + lane]) * weights[j + lane];
        }
      }
    }
    for (std::size_t i = 0; i < height; ++i) {
      double sum = (partial[i][0] + partial[i][1]) + (partial[i][2] + partial[i][3]);
      for (std::size_t k = j; k < cols; ++k) {
        sum += static_cast<double>(first[(i * cols) + k]) * weights[k];
      }
      out[i * stride] = sum + weights[cols];
    }
  }

  FIRSTK_IN_KERNEL void add(const double* slopes, std::size_t stride, double* sum) const {
    std::array<double, height> slope{};
    for (std::size_t i = 0; i < height; ++i) sum[cols] += slope[i] = slopes[i * stride];
    const auto add_column = [&](std::size_t column) {
      double total = sum[column];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < height; ++i) {
        total += slope[i] * static_cast<double>(first[(i * cols) + column]);
      }
      sum[column] = total;
    };
    std::size_t j = 0;
    for (; j + lanes <= cols; j += lanes) {
      fetch(1, j);
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) add_column(j + lane);
    }
    for (; j < cols; ++j) add_column(j);
  }
};

template <std::size_t height, class T>
FIRSTK_IN_KERNEL void dense_band(const Pass& pass, std::size_t top, std::span<double> scores) {
  const Band<height, T> band{pass.features.row<T>(top).values.data(), pass.features.cols};
  for (std::size_t k = 0; k < pass.inputs; ++k) {
    band.scores(&pass.parameters[k * pass.width], &scores[k], pass.inputs);
  }
  for (std::size_t i = 0; i < height; ++i) {
    pass.step(top + i, scores.subspan(i * pass.inputs, pass.inputs));
  }
  for (std::size_t k = 0; k < pass.outputs; ++k) {
    band.add(&scores[k], pass.inputs, &pass.sums[k * pass.width]);
  }
}

template <class T>
FIRSTK_IN_KERNEL void dense_pass(const Pass& pass) {
  constexpr std::size_t height = 4;
  std::vector<double> scores(height * pass.inputs);
  std::size_t top = 0;
  for (; top + height <= pass.features.rows; top += height)
    dense_band<height, T>(pass, top, scores);
  for (; top < pass.features.rows; ++top) dense_band<1, T>(pass, top, scores);
}

template <class T>
FIRSTK_IN_KERNEL double sparse_dot(Row<T> row, const double* weights) {
  std::array<double, lanes> partial{};
  std::size_t e = 0;
  for (; e + lanes <= row.values.size(); e += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      partial[lane] += static_cast<double>(row.values[e + lane]) * weights[row.columns[e + lane]];
    }
  }
  for (; e < row.values.size(); ++e) {
    partial[0] += static_cast<double>(row.values[e]) * weights[row.columns[e]];
  }
  return (partial[0] + partial[1]) + (partial[2] + partial[3]);
}

template <class T>
FIRSTK_IN_KERNEL void sparse_pass(const Pass& pass) {
  const std::size_t cols = pass.features.cols;
  std::vector<double> scores(pass.inputs);
  for (std::size_t i = 0; i < pass.features.rows; ++i) {
    const Row<T> row = pass.features.row<T>(i);
    for (std::size_t k = 0; k < pass.inputs; ++k) {
      const double* weights = &pass.parameters[k * pass.width];
      scores[k] = sparse_dot(row, weights) + weights[cols];
    }
    pass.step(i, scores);
    for (std::size_t k = 0; k < pass.outputs; ++k) {
      const double slope = scores[k];
      if (slope == 0) continue;
      double* sum = &pass.sums[k * pass.width];
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        sum[row.columns[e]] += slope * static_cast<double>(row.values[e]);
      }
      sum[cols] += slope;
    }
  }
}

}  // namespace

void linear_pass(const Block& features, std::span<const double> parameters, const RowStep& step,
                 std::span<double> sums) {
  const Pass pass{features, parameters, step, sums};
  with_type(features.element, [&]<class T>(T) {
    vectorized([&] {
      if (features.sparse) return sparse_pass<T>(pass);
      dense_pass<T>(pass);
    });
  });
}

}  // namespace firstk
