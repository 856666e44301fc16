#include "lib/model/curvature_sums.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/matrix/convert.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/model/linear_pass.h"
#include "lib/model/row_loss.h"

namespace firstk {
namespace {

/// sum += factor · (row, 1)
void add_row(double factor, Row<double> row, std::span<double> sum) {
  if (factor == 0) return;
  sum.back() += factor;
  if (row.columns.empty()) return add_scaled(factor, row.values, sum);
  for (std::size_t e = 0; e < row.values.size(); ++e) sum[row.columns[e]] += factor * row.values[e];
}

/// Adds the lower triangle of factor · xxᵀ.
void add_outer(double factor, Row<double> x, std::span<double> sums) {
  for (std::size_t e = 0; factor != 0 && e < x.values.size(); ++e) {
    const double scaled = factor * x.values[e];
    const std::span<double> line = sums.subspan(triangle(x.column(e)));
    if (x.columns.empty()) {
      add_scaled(scaled, x.values.first(e + 1), line);
    } else {
      for (std::size_t f = 0; f <= e; ++f) line[x.columns[f]] += scaled * x.values[f];
    }
  }
}

/// The chosen features of a row, and then a 1.
class ChosenFeatures {
 public:
  ChosenFeatures(std::span<const std::uint64_t> features, const Block& block)
      : features_(features), block_(block) {}

  Row<double> of_row(std::size_t index) {
    const Row<double> row = block_.row<double>(index);
    values_.clear();
    columns_.clear();
    if (features_.size() == block_.cols) {
      values_.assign(row.values.begin(), row.values.end());
      columns_.assign(row.columns.begin(), row.columns.end());
    } else if (!block_.sparse) {
      for (const std::uint64_t feature : features_) values_.push_back(row.values[feature]);
    } else {
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        const auto place = std::ranges::lower_bound(features_, row.columns[e]);
        if (place == features_.end() || *place != row.columns[e]) continue;
        values_.push_back(row.values[e]);
        columns_.push_back(static_cast<std::uint32_t>(place - features_.begin()));
      }
    }
    values_.push_back(1);
    if (block_.sparse) columns_.push_back(static_cast<std::uint32_t>(features_.size()));
    return {values_, columns_};
  }

 private:
  std::span<const std::uint64_t> features_;
  const Block& block_;
  std::vector<double> values_;
  std::vector<std::uint32_t> columns_;
};

Examples in_float64(Examples examples) {
  examples.features = to_element(examples.features, Element::float64);
  return examples;
}

class CurvatureSums {
 public:
  CurvatureSums(const CurvatureRequest& request, const LossFunction& loss, const Block& operand,
                const Examples& examples, std::span<double> sums)
      : request_(request),
        examples_(in_float64(examples)),
        outputs_(request.outputs_in(operand)),
        width_(operand.cols),
        size_(outputs_ * width_),
        directions_(operand.values.as<double>().subspan(size_)),
        loss_(loss, examples_, operand.values.as<double>().first(size_), outputs_,
              request.is_expected),
        sums_(sums) {}

  /// Measures the row's value of the n-th chosen feature from its origin. A zero that the row does
  /// not store goes straight into the diagonal.
  void centre(Row<double> row, std::size_t n, std::span<double> values) {
    const std::size_t feature = request_.features[n];
    const double origin = request_.origins[n];
    const auto place = std::ranges::lower_bound(row.columns, feature);
    if (!block_.sparse || (place != row.columns.end() && *place == feature)) {
      values[block_.sparse ? static_cast<std::size_t>(place - row.columns.begin()) : feature] -=
          origin;
      return;
    }
    for (std::size_t k = 0; k < outputs_; ++k) {
      sums_[size_ + (k * width_) + feature] += loss_.curvature(k) * origin * origin;
    }
  }

  void add_diagonal() {
    std::vector<double> squares;
    for (std::size_t i = 0; i < block_.rows; ++i) {
      add_gradient(i);
      const Row<double> row = block_.row<double>(i);
      squares.assign(row.values.begin(), row.values.end());
      for (std::size_t n = 0; n < request_.features.size(); ++n) centre(row, n, squares);
      for (double& value : squares) value *= value;
      for (std::size_t k = 0; k < outputs_; ++k) {
        add_row(loss_.curvature(k), {squares, row.columns},
                sums_.subspan(size_ + (k * width_), width_));
      }
    }
  }

  /// For one output and all features, which spares each row a copy.
  void add_sparse_hessian() {
    double* const gradient = sums_.data();
    double* const hessian = sums_of(0).data();
    double* const last_line = hessian + triangle(block_.cols);
    for (std::size_t i = 0; i < block_.rows; ++i) {
      evaluate(i);
      const auto [values, columns] = block_.row<double>(i);
      const double slope = loss_.slope(0);
      const double curvature = loss_.share(0);
      for (std::size_t e = 0; e < values.size(); ++e) {
        const double scaled = curvature * values[e];
        double* const line = hessian + triangle(columns[e]);
        gradient[columns[e]] += slope * values[e];
        last_line[columns[e]] += scaled;
        for (std::size_t f = 0; f <= e; ++f) line[columns[f]] += scaled * values[f];
      }
      gradient[block_.cols] += slope;
      last_line[block_.cols] += curvature;
    }
  }

  void add_hessian() {
    if (block_.sparse && outputs_ == 1 && request_.features.size() == block_.cols)
      return add_sparse_hessian();
    ChosenFeatures chosen(request_.features, block_);
    for (std::size_t i = 0; i < block_.rows; ++i) {
      add_gradient(i);
      const Row<double> x = chosen.of_row(i);
      for_each_pair(
          [&](std::size_t pair, double curvature) { add_outer(curvature, x, sums_of(pair)); });
    }
  }

  /// For dense rows. Each pair's rows are scaled by the roots of their curvatures, in batches.
  void add_hessian(AddGram add_gram) {
    const std::size_t pairs = class_pairs(outputs_);
    const std::size_t cols = request_.features.size() + 1;
    const std::size_t batch = std::clamp<std::size_t>((1U << 21U) / (pairs * cols), 1, 256);
    const Buffer memory(pairs * batch * cols * sizeof(double));
    const std::span<double> scaled = memory.as<double>();
    std::vector<std::size_t> filled(pairs);
    ChosenFeatures chosen(request_.features, block_);
    for (std::size_t i = 0; i < block_.rows; ++i) {
      add_gradient(i);
      const std::span<const double> x =
          cols == width_ ? block_.row<double>(i).values : chosen.of_row(i).values.first(cols - 1);
      for_each_pair([&](std::size_t pair, double curvature) {
        if (curvature == 0) return;
        const std::span<double> line =
            scaled.subspan(((pair * batch) + filled[pair]++) * cols, cols);
        const double root = line.back() = std::sqrt(curvature);
        std::ranges::transform(x, line.begin(), [root](double value) { return root * value; });
      });
      if ((i + 1) % batch != 0 && i + 1 != block_.rows) continue;
      for (std::size_t pair = 0; pair < pairs; ++pair) {
        add_gram(scaled.subspan(pair * batch * cols, std::exchange(filled[pair], 0) * cols), cols,
                 sums_of(pair));
      }
    }
  }

  void add_section() {
    const std::size_t count = request_.directions;
    const std::span<double> slopes = sums_.subspan(count * size_, count);
    const std::span<double> curvatures = sums_.subspan(count * (size_ + 1), triangle(count));
    double& flattened = sums_[sums_.size() - 2];
    std::vector<double> of_output(count);
    const auto step = [&](std::size_t row, std::span<double> changes) {
      evaluate(row);
      if (changes.size() == 1) {
        slopes[0] += loss_.slope(0) * changes[0];
        flattened += loss_.is_flattened_by(changes) ? 1 : 0;
        curvatures[0] += loss_.share(0) * changes[0] * changes[0];
        changes[0] *= loss_.share(0);
        return;
      }
      for (std::size_t v = 0; v < count; ++v) {
        const std::span<double> change = changes.subspan(v * outputs_, outputs_);
        slopes[v] += loss_.slope_along(change);
        loss_.centre(change);
      }
      if (loss_.is_flattened_by(changes.first(outputs_))) flattened += 1;
      for (std::size_t k = 0; k < outputs_; ++k) {
        for (std::size_t v = 0; v < count; ++v) {
          of_output[v] = changes[(v * outputs_) + k];
          changes[(v * outputs_) + k] *= loss_.share(k);
        }
        add_outer(loss_.share(k), {of_output, {}}, curvatures);
      }
    };
    linear_pass(block_, directions_, row_by_row(step), sums_.first(count * size_));
  }

 private:
  [[nodiscard]] std::span<double> sums_of(std::size_t pair) const {
    const std::size_t numbers = triangle(request_.features.size() + 1);
    return sums_.subspan(size_ + (pair * numbers), numbers);
  }

  void evaluate(std::size_t row) { sums_.back() += loss_.evaluate(row); }

  void add_gradient(std::size_t row) {
    evaluate(row);
    for (std::size_t k = 0; k < outputs_; ++k) {
      add_row(loss_.slope(k), block_.row<double>(row), sums_.subspan(k * width_, width_));
    }
  }

  template <class Visit>
  void for_each_pair(Visit visit) const {
    if (outputs_ == 1) return visit(0, loss_.curvature(0));
    for (std::size_t k = 1; k < outputs_; ++k) {
      for (std::size_t l = 0; l < k; ++l) visit(triangle(k - 1) + l, loss_.pair_curvature(k, l));
    }
  }

  const CurvatureRequest& request_;
  Examples examples_;
  const Block& block_ = examples_.features;
  std::size_t outputs_;
  std::size_t width_;
  /// Of the parameters.
  std::size_t size_;
  std::span<const double> directions_;
  RowLoss loss_;
  std::span<double> sums_;
};

}  // namespace

void add_curvature(const CurvatureRequest& request, const LossFunction& loss, const Block& operand,
                   const Examples& examples, std::span<double> sums, AddGram add_gram) {
  CurvatureSums pass(request, loss, operand, examples, sums);
  switch (request.kind) {
    case CurvatureRequest::Kind::diagonal:
      return pass.add_diagonal();
    case CurvatureRequest::Kind::hessian:
      if (add_gram == nullptr || examples.features.sparse) return pass.add_hessian();
      return pass.add_hessian(add_gram);
    case CurvatureRequest::Kind::section:
      return pass.add_section();
  }
}

}  // namespace firstk
