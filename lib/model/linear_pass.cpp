#include "lib/model/linear_pass.h"

#include <algorithm>
#include <array>
#include <vector>

#include "lib/matrix/simd.h"

namespace firstk {
namespace {

constexpr std::size_t lanes = 4;
constexpr std::size_t cache_line = 64;
// A batch of rows goes to the step at once. It should stay in the nearest cache meanwhile.
constexpr std::size_t most_batch_rows = 64;
constexpr std::size_t batch_bytes = std::size_t{12} << 10U;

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
// and its second use finds it in the cache. Each of the two uses fetches half of a band of the next
// batch.
template <std::size_t height, class T>
struct Band {
  const T* first;
  std::size_t cols;
  std::size_t batch_rows;

  void fetch(std::size_t half, std::size_t column) const {
    const auto next = reinterpret_cast<std::uintptr_t>(first) + (batch_rows * cols * sizeof(T));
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

/// For rows that make whole bands.
template <std::size_t height, class T>
FIRSTK_IN_KERNEL void dense_batch(const Pass& pass, RowRange rows, std::span<double> scores) {
  const auto band_at = [&](std::size_t i) {
    return Band<height, T>{pass.features.row<T>(rows.begin + i).values.data(), pass.features.cols,
                           rows.size()};
  };
  for (std::size_t i = 0; i < rows.size(); i += height) {
    for (std::size_t k = 0; k < pass.inputs; ++k)
      band_at(i).scores(&pass.parameters[k * pass.width], &scores[(i * pass.inputs) + k],
                        pass.inputs);
  }
  pass.step(rows, scores.first(rows.size() * pass.inputs));
  for (std::size_t i = 0; i < rows.size(); i += height) {
    for (std::size_t k = 0; k < pass.outputs; ++k)
      band_at(i).add(&scores[(i * pass.inputs) + k], pass.inputs, &pass.sums[k * pass.width]);
  }
}

std::size_t rows_in_batch(const Block& features) {
  const std::size_t row_bytes = 1 + (features.bytes() / std::max<std::size_t>(1, features.rows));
  return std::clamp(batch_bytes / row_bytes / lanes * lanes, lanes, most_batch_rows);
}

template <class T>
FIRSTK_IN_KERNEL void dense_pass(const Pass& pass) {
  constexpr std::size_t height = 4;
  const std::size_t batch = rows_in_batch(pass.features);
  const std::size_t in_bands = pass.features.rows / height * height;
  std::vector<double> scores(batch * pass.inputs);
  for (std::size_t top = 0; top < in_bands; top += batch)
    dense_batch<height, T>(pass, {top, std::min(top + batch, in_bands)}, scores);
  dense_batch<1, T>(pass, {in_bands, pass.features.rows}, scores);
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
FIRSTK_IN_KERNEL void add_sparse_row(double slope, Row<T> row, std::span<double> sum) {
  if (slope == 0) return;
  for (std::size_t e = 0; e < row.values.size(); ++e)
    sum[row.columns[e]] += slope * static_cast<double>(row.values[e]);
  sum.back() += slope;
}

// Adding a batch to the sums reads no new memory, so the next batch can arrive meanwhile.
template <class T>
FIRSTK_IN_KERNEL void fetch_sparse_row(const Block& features, std::size_t index) {
  if (index >= features.rows) return;
  const Row<T> row = features.row<T>(index);
  for (std::size_t e = 0; e < row.values.size(); e += cache_line / sizeof(T))
    __builtin_prefetch(&row.values[e]);
  for (std::size_t e = 0; e < row.values.size(); e += cache_line / sizeof(std::uint32_t))
    __builtin_prefetch(&row.columns[e]);
}

template <class T>
FIRSTK_IN_KERNEL void sparse_pass(const Pass& pass) {
  const std::size_t cols = pass.features.cols;
  const std::size_t batch = rows_in_batch(pass.features);
  std::vector<double> scores(batch * pass.inputs);
  for (std::size_t top = 0; top < pass.features.rows; top += batch) {
    const RowRange rows{top, std::min(top + batch, pass.features.rows)};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Row<T> row = pass.features.row<T>(top + i);
      for (std::size_t k = 0; k < pass.inputs; ++k) {
        const double* weights = &pass.parameters[k * pass.width];
        scores[(i * pass.inputs) + k] = sparse_dot(row, weights) + weights[cols];
      }
    }
    pass.step(rows, std::span(scores).first(rows.size() * pass.inputs));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      fetch_sparse_row<T>(pass.features, top + batch + i);
      for (std::size_t k = 0; k < pass.outputs; ++k) {
        add_sparse_row(scores[(i * pass.inputs) + k], pass.features.row<T>(top + i),
                       pass.sums.subspan(k * pass.width, pass.width));
      }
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
