#include "master/jobs/train/problem.h"

#include <algorithm>
#include <cmath>

#include "firstk/model.h"
#include "lib/base/fail.h"
#include "lib/base/flop_count.h"
#include "lib/io/categories/feature_map.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/model/curvature_sums.h"
#include "lib/model/loss.h"
#include "lib/optimize/sgd.h"

namespace firstk {
namespace {

void check_size(const TrainingSet& set) {
  // The solver's vectors, and the model with its text.
  const double bytes = 8.0 * static_cast<double>(set.outputs()) *
                       static_cast<double>((20 * set.cols()) + (2 * set.given_cols()));
  if (bytes > static_cast<double>(physical_memory())) {
    fail<InputError>(
        "a model of {} features and {} outputs needs {} to fit, and this machine has {}; hash the "
        "features of {} into fewer, or check its labels",
        set.given_cols(), set.outputs(), describe_bytes(bytes),
        describe_bytes(static_cast<double>(physical_memory())), set.name());
  }
}

CurvatureRequest far_from_zero(std::span<const double> means, std::span<const double> variances) {
  CurvatureRequest request;
  // One huge value moves a mean too, but never this far beyond the deviation that it causes.
  for (std::size_t j = 0; j < variances.size(); ++j) {
    if (std::abs(means[j]) <= 10 * std::sqrt(variances[j])) continue;
    request.features.push_back(j);
    request.origins.push_back(means[j]);
  }
  return request;
}

}  // namespace

Problem::Problem(const TrainingSet& set, const CustomModel* custom, const TrainOptions& options,
                 Decorrelation decorrelation)
    : set_(set),
      name_(custom != nullptr ? custom->name : full_name_of(set.loss_function())),
      function_(custom != nullptr ? custom_function(*custom)
                                  : linear_function(set.loss_function())),
      intercept_(options.intercept),
      has_categories_(custom == nullptr && FeatureMap(set.layout()).has_categories()) {
  check_size(set);
  moments_ = moments_of(set);
  count_pass(set.entries());
  if (custom != nullptr) {
    start_ = custom->start ? custom->start(set.cols()) : std::vector<double>(set.cols());
    if (start_.empty())
      fail<InputError>("the model '{}' has no parameters; give it a start", name_);
    cold_start_ = start_;
  }
  const bool needs_none = custom != nullptr || options.standard_errors;
  const Penalty penalty{options.l2.value_or(needs_none ? 0 : 1 / set.total_weight()), options.l1};
  if (has_categories_ && penalty.l2 == 0 && penalty.l1 == 0) hold_reference_levels();
  penalise(penalty, decorrelation);
}

// A column's levels add up to the intercept. Without one, the first column takes its place.
void Problem::hold_reference_levels() {
  const FeatureMap map(set_.layout());
  bool has_intercept = intercept_;
  std::size_t j = 0;
  for (const FeatureMap::Column& column : map.columns()) {
    if (column.levels.empty() || !std::exchange(has_intercept, true)) continue;
    // Only a level that some row with weight has can be the reference.
    while (j + 1 < set_.cols() && (set_.given_column(j) < column.first || moments_.mean[j] == 0))
      ++j;
    references_.push_back(j);
    moments_.mean[j] = moments_.variance[j] = 0;
  }
}

Problem::Problem(const Problem& whole, const Indices& features, const Indices& coordinates)
    : set_(whole.set_),
      intercept_(whole.intercept_),
      has_categories_(whole.has_categories_),
      l2_(whole.l2_),
      l1_(whole.l1_),
      moments_{.curvature = whole.moments_.curvature},
      start_(entries_at(whole.start_, coordinates)),
      l1_weights_(entries_at(whole.l1_weights_, coordinates)) {
  static_cast<Basis&>(coordinates_) = {false, entries_at(whole.coordinates_.mean, features),
                                       entries_at(whole.coordinates_.scale, features),
                                       whole.coordinates_.intercept_scale};
}

void Problem::start_from(std::span<const double> parameters, double cold_value) {
  start_ = coordinates_.coordinates_of(parameters);
  cold_value_ = cold_value;
}

void Problem::penalise(Penalty penalty, Decorrelation decorrelation) {
  l2_ = penalty.l2;
  l1_ = penalty.l1;
  if (linear()) {
    // An L1 penalty needs a coordinate for each weight.
    coordinates_ = Coordinates(set_, moments_,
                               {l2_, intercept_, l1_ > 0 ? Decorrelation::none : decorrelation});
    diagonal_ = far_from_zero(coordinates_.mean, moments_.variance);
    cold_start_ = zeros(set_.outputs() * (set_.cols() + 1));
    if (intercept_) cold_start_.back() = moments_.intercept / coordinates_.intercept_scale;
  }
  start_ = cold_start_;
  cold_value_ = 0;
  l1_weights_ = zeros(l1_ > 0 ? start_.size() : 0);
  for (std::size_t first = 0; first < l1_weights_.size(); first += width()) {
    for (std::size_t j = 0; j < weights(); ++j)
      l1_weights_[first + j] = linear() ? l1_ * coordinates_.scale[j] : l1_;
  }
}

Objective Problem::objective(MeanLoss mean_loss) const {
  return [this, mean_loss = std::move(mean_loss)](std::span<const double> x,
                                                  std::span<double> gradient) {
    std::vector<double> parameters = coordinates_.parameters_at(x);
    const std::vector<double> penalised = l2_ > 0 ? parameters : std::vector<double>();
    double value = mean_loss(std::move(parameters), gradient);
    value += ridge().add(penalised, gradient);
    coordinates_.pull_back(gradient);
    return value;
  };
}

std::string Problem::why_no_optimum() const {
  return phrase("{}, so without a penalty the weights grow for ever; raise @l2 above 0",
                set_.loss_function().has_log_link()
                    ? "some level or feature marks only rows whose label is 0"
                    : "the classes can be separated, wholly or in part");
}

void Problem::count_pass(std::size_t entries) const {
  counted_flops += gradient_flops(static_cast<double>(entries), set_.outputs());
}

double Problem::penalty_at(const std::vector<double>& parameters) const {
  std::vector<double> unused(parameters.size());
  double value = ridge().add(parameters, unused);
  for (const std::size_t i : weight_indices()) value += l1_ * std::abs(parameters[i]);
  return value;
}

NewtonProblem Problem::for_newton(Derivatives& derivatives, std::size_t most_factored) const {
  NewtonProblem problem{derivatives};
  problem.quadratic = set_.loss_function().is_quadratic;
  problem.l2 = l2_;
  // A Hessian is summed for every class of each feature in it.
  problem.most_factored =
      start_.size() <= most_factored ? most_factored : most_factored / set_.outputs();
  problem.free = free_indices();
  problem.l1 = zeros(linear() ? l1_weights_.size() : 0);
  for (std::size_t first = 0; first < problem.l1.size(); first += width())
    std::ranges::fill(std::span(problem.l1).subspan(first, weights()), l1_);
  for (std::size_t first = 0; first < start_.size(); first += width()) {
    for (const std::size_t j : diagonal_.features) {
      problem.offsets.push_back(
          {first + j, first + weights(), coordinates_.mean[j], coordinates_.scale[j] == 0});
    }
  }
  return problem;
}

Indices Problem::free_indices() const {
  Indices free;
  free.reserve(start_.size());
  for (std::size_t i = 0; linear() && i < start_.size(); ++i) {
    // Softmax ignores what is added to all intercepts alike, so the last one stays as it is.
    const bool is_spare = set_.loss_function().scores_each_class() && i + 1 == start_.size();
    if (i % width() < weights() ? !std::ranges::binary_search(references_, i % width())
                                : intercept_ && !is_spare)
      free.push_back(i);
  }
  return free;
}

Indices Problem::weight_indices() const {
  Indices indices;
  for (std::size_t i = 0; i < start_.size(); ++i) {
    if (i % width() < weights()) indices.push_back(i);
  }
  return indices;
}

// A cautious guess. Between classes, the curvature is about the loss.
double Problem::intercept_curvature(double value) const {
  if (set_.loss_function().is_quadratic) return 1;
  return set_.loss_function().has_log_link() ? moments_.curvature / 10 : value / 10;
}

double Problem::gap_bound(double value, std::span<const double> slope) const {
  // Of a user's model nothing is known. Anything flatter than this is lost in rounding errors.
  if (!linear()) return dot(slope, slope) / (2 * std::max(l2_, 1e-14));
  const std::vector<double> slopes = coordinates_.largest_slopes(slope);
  double squares = 0;
  double steepest = 0;
  double of_intercepts = 0;
  for (std::size_t first = 0; first < slopes.size(); first += width()) {
    const std::span<const double> of_weights = std::span(slopes).subspan(first, weights());
    squares += dot(of_weights, of_weights);
    for (const double size : of_weights) steepest = std::max(steepest, size);
    const double size = slopes[first + weights()];
    if (size > 0) of_intercepts += size * size / intercept_curvature(value);
  }
  // No loss is negative. The L2 penalty curves every direction of the weights, and the L1 penalty
  // keeps the optimum within 2·value / l1 of here.
  double gap = value;
  if (l2_ > 0) gap = std::min(gap, of_intercepts + (squares / (2 * l2_)));
  if (l1_ > 0) gap = std::min(gap, of_intercepts + (steepest * 2 * value / l1_));
  return gap;
}

// After Gower and others' expected smoothness: that of the mean, plus what one long row can add.
double Problem::curvature(Examples sample, double batch_rows) const {
  if (const std::optional<double> power = set_.loss_function().power) {
    // The means will move towards the labels, and the curvature with them.
    Vector weights(sample.rows());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double ratio = std::max(0.0, sample.label(i) / moments_.mean_label);
      weights[i] = sample.weight(i) * (1 + std::pow(ratio, std::max(0.0, 2 - *power)));
    }
    sample.weights = Bytes::adopt(std::move(weights));
  }
  const auto rows = static_cast<double>(set_.rows());
  const double sample_weight = set_.total_weight() * static_cast<double>(sample.rows()) / rows;
  const std::vector<double> at = cold_parameters();
  const double of_sample =
      largest_eigenvalue(start_.size(), [&](std::span<const double> x, std::span<double> product) {
        const std::vector<double> direction = coordinates_.parameters_at(x);
        std::fill(product.begin(), product.end(), 0);
        count_pass(sample.features.entries());
        function_->add_hessian_product(sample, at, direction, product);
        for (double& entry : product) entry /= sample_weight;
        ridge().add(direction, product);
        coordinates_.pull_back(product);
      });
  if (!linear()) return 2 * of_sample;
  const double of_longest_row =
      batch_rows < rows ? moments_.curvature * moments_.label_peak *
                              (set_.longest_row(coordinates_) * rows / set_.total_weight()) *
                              ((1 / batch_rows) - (1 / rows))
                        : 0;
  // The coordinates give the whole Hessian a diagonal of ones, whatever the sample shows.
  return std::max(of_sample, 1.0) + of_longest_row;
}

Model Problem::model_at(std::span<const double> parameters) const {
  const auto outputs = static_cast<Eigen::Index>(set_.outputs());
  Model model;
  model.loss = set_.loss();
  if (!linear()) model.name = name_;
  model.classes = set_.classes();
  model.weights.setZero(outputs, static_cast<Eigen::Index>(linear() ? set_.given_cols() : width()));
  model.intercept.setZero(outputs);
  for (std::size_t k = 0; k < set_.outputs(); ++k) {
    for (std::size_t j = 0; j < weights(); ++j) {
      model.weights(k, set_.given_column(j)) = parameters[(k * width()) + j];
    }
    if (linear()) model.intercept(k) = parameters[(k * width()) + weights()];
  }
  // Softmax ignores what is added to all scores alike.
  if (set_.loss_function().scores_each_class()) model.intercept.array() -= model.intercept.mean();
  if (model.loss == Loss::tweedie) model.tweedie_power = set_.loss_function().power;
  model.total_weight = set_.total_weight();
  model.l2 = l2_;
  model.l1 = l1_;
  return model;
}

std::vector<double> Problem::parameters_of(const Model& model) const {
  if (std::cmp_not_equal(model.weights.rows(), set_.outputs()) ||
      model.intercept.size() != model.weights.rows() ||
      std::cmp_not_equal(model.weights.cols(), set_.given_cols()))
    return {};
  std::vector<double> parameters;
  for (std::size_t k = 0; k < set_.outputs(); ++k) {
    for (std::size_t j = 0; j < weights(); ++j)
      parameters.push_back(model.weights(k, set_.given_column(j)));
    parameters.push_back(model.intercept(k));
  }
  return parameters;
}

}  // namespace firstk
