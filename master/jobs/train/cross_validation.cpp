#include "master/jobs/train/cross_validation.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "master/jobs/train/newton_cost.h"
#include "master/jobs/train/split_fit.h"

// The data lies on the workers once. A split only gives some rows no weight, so one pass computes
// the gradients of all splits, with their losses on the rows that they hold out. The splits go
// along the penalties together, each from its solution under the one before.

namespace firstk {
namespace {

double mean_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

class PathWalk {
 public:
  PathWalk(const SolverTask& task, const PathRequest& request, bool has_exact_rounds)
      : task_(task),
        problem_(task.problem),
        request_(request),
        context_{task.problem,
                 task.resident,
                 has_exact_rounds ? nullptr : &check_,
                 request.splits.count,
                 most_factored_on(task.session.settings().workers),
                 std::min(task.options.tol.value_or(task.problem.default_tol()), 1e-4)} {}

  Path run() {
    std::vector<std::uint64_t> all(context_.splits + 1);
    std::iota(all.begin(), all.end(), 0);
    cold_ = evaluate(all, Vectors(all.size(), problem_.cold_parameters()));
    check_splits();
    const std::vector<Penalty> penalties =
        request_.penalties.empty() ? ladder() : given_penalties();
    Path path;
    Vectors of_all_rows;
    for (const Penalty& penalty : penalties) {
      const double done =
          static_cast<double>(path.tried.size()) / static_cast<double>(penalties.size());
      task_.session.set_stage("cross-validating", done, done);
      path.tried.push_back(fit_all(penalty));
      const double loss = mean_of(path.tried.back().held_out_losses);
      const double least = mean_of(path.tried[path.chosen].held_out_losses);
      if (request_.choose) of_all_rows.push_back(fits_.back()->point().parameters);
      // Of losses that differ only by rounding, the first wins.
      if (path.tried.size() == 1 || loss < (1 - 1e-12) * least ||
          (std::isnan(least) && !std::isnan(loss))) {
        path.chosen = path.tried.size() - 1;
        path.parameters = fits_.back()->point().parameters;
      }
      if (penalty.l2 <= releasing_.l2 && penalty.l1 <= releasing_.l1 && is_overfitting(path)) break;
    }
    if (request_.penalties.empty() && path.chosen == 0)
      task_.session.log(LogLevel::warning,
                        "the strongest penalty is best, so no feature helps on held-out rows");
    if (request_.choose)
      path.parameters = of_all_rows.at(path.chosen = request_.choose(path.tried));
    return path;
  }

 private:
  std::vector<SplitPoint> evaluate(const std::vector<std::uint64_t>& splits, Vectors parameters) {
    const std::size_t size = problem_.start().size();
    Vector operand;
    for (const Vector& each : parameters) operand.insert(operand.end(), each.begin(), each.end());
    const Vector means = task_.resident.mean_of_splits(splits, std::move(operand), context_.check);
    std::vector<SplitPoint> points;
    for (std::size_t model = 0; model < splits.size(); ++model) {
      const auto gradient = std::span(means).subspan(model * size, size);
      const auto own =
          std::span(means).subspan((splits.size() * size) + (model * SplitScores::size));
      SplitPoint& point = points.emplace_back(SplitPoint{std::move(parameters[model]),
                                                         {gradient.begin(), gradient.end()},
                                                         {own[0], own[1], own[2], own[3], own[4]}});
      for (double& slope : point.gradient) slope /= point.scores.weight;
    }
    return points;
  }

  void check_splits() const {
    // A gradient code's decoding leaves rounding errors in place of a 0.
    constexpr double next_to_none = 1e-12;
    for (std::size_t split = 0; split < context_.splits; ++split) {
      const SplitScores& scores = cold_[split].scores;
      if (std::min(scores.weight, scores.held_out_weight) > next_to_none) continue;
      fail<InputError>("fold {} of {} has no rows with weight {}; lower @cv", split + 1,
                       problem_.set().name(),
                       scores.weight > next_to_none ? "to hold out" : "to train on");
    }
  }

  /// Among the weights at the cold start, once the intercepts have followed them.
  [[nodiscard]] double steepest_slope() const {
    const Vector& gradient = cold_.back().gradient;
    const Vector& mean = problem_.basis().mean;
    double steepest = 0;
    for (std::size_t first = 0; first < gradient.size(); first += mean.size() + 1) {
      for (std::size_t j = 0; j < mean.size(); ++j)
        steepest = std::max(
            steepest, std::abs(gradient[first + j] - (mean[j] * gradient[first + mean.size()])));
    }
    return steepest > 0 ? steepest : 1e-15;
  }

  [[nodiscard]] std::vector<Penalty> given_penalties() const {
    double factor = request_.unit == PathRequest::Unit::steepest_slope ? steepest_slope() : 1;
    if (request_.unit == PathRequest::Unit::summed_loss) factor /= problem_.set().total_weight();
    std::vector<Penalty> penalties = request_.penalties;
    for (Penalty& each : penalties) each = {factor * each.l2, factor * each.l1};
    return penalties;
  }

  /// From a penalty that holds every feature back, to one that holds none back.
  [[nodiscard]] std::vector<Penalty> ladder() {
    constexpr double most_steps = 40;
    constexpr double steps_in_a_decade = 4;
    const Moments& moments = problem_.moments();
    double least = HUGE_VAL;
    double most = 0;
    for (std::size_t j = 0; j < moments.mean.size(); ++j) {
      const double curvature =
          moments.curvature *
          (moments.variance[j] + std::pow(moments.mean[j] - problem_.basis().mean[j], 2));
      if (curvature > 0) least = std::min(least, curvature);
      most = std::max(most, curvature);
    }
    if (most == 0) least = most = 1;
    const double l1 = task_.options.l1;
    const double l2 = task_.options.l2.value_or(l1 > 0 ? 0 : 1);
    double top = l1 > 0 ? steepest_slope() / l1 : HUGE_VAL;
    if (l2 > 0) top = std::min(top, 100 * most / l2);
    // The slope that noise alone gives the flattest feature.
    const double noise =
        std::sqrt(least * cold_.back().loss() / static_cast<double>(problem_.set().rows()));
    releasing_ = {least / 10, noise};
    double bottom = 1e-4 * top;
    if (l1 > 0 && noise > 0) bottom = std::min(bottom, 0.01 * noise / l1);
    if (l2 > 0) bottom = std::min(bottom, 1e-4 * least / l2);
    const int steps = static_cast<int>(
        std::min(most_steps, std::ceil(steps_in_a_decade * std::log10(top / bottom))));
    std::vector<Penalty> penalties;
    for (int step = 0; step <= steps; ++step) {
      const double strength = top * std::pow(bottom / top, static_cast<double>(step) / steps);
      penalties.push_back({strength * l2, strength * l1});
    }
    return penalties;
  }

  /// Weaker penalties cost ever more steps, so the walk ends once they have clearly begun to harm.
  static bool is_overfitting(const Path& path) {
    constexpr std::size_t patience = 4;
    if (path.tried.size() <= path.chosen + patience) return false;
    const double least = mean_of(path.tried[path.chosen].held_out_losses);
    return std::ranges::all_of(
        std::span(path.tried).last(patience),
        [&](const TriedPenalty& tried) { return mean_of(tried.held_out_losses) > 1.1 * least; });
  }

  void begin_fits(Penalty penalty) {
    // A stronger penalty starts another path.
    if (penalty.l1 > last_.l1 || penalty.l2 > last_.l2) fits_.clear();
    last_ = penalty;
    for (std::size_t split = 0; split < cold_.size(); ++split) {
      const bool is_new = split == fits_.size();
      if (is_new) fits_.push_back(make_split_fit(context_, split));
      const double part =
          request_.unit == PathRequest::Unit::summed_loss ? cold_[split].scores.weight : 1;
      fits_[split]->begin({penalty.l2 / part, penalty.l1 / part},
                          is_new ? cold_[split] : fits_[split]->point());
    }
  }

  /// Returns false once all have converged.
  bool share_a_pass() {
    std::vector<std::uint64_t> splits;
    Vectors parameters;
    for (std::size_t split = 0; split < fits_.size(); ++split) {
      std::optional<Vector> wanted = fits_[split]->next();
      if (!wanted) continue;
      splits.push_back(split);
      parameters.push_back(std::move(*wanted));
    }
    context_.shared_hessian = nullptr;
    if (splits.empty()) return false;
    std::vector<SplitPoint> points = evaluate(splits, std::move(parameters));
    for (std::size_t i = 0; i < splits.size(); ++i) fits_[splits[i]]->take(std::move(points[i]));
    return true;
  }

  TriedPenalty fit_all(Penalty penalty) {
    begin_fits(penalty);
    TriedPenalty tried{penalty};
    while (share_a_pass()) ++tried.passes;
    for (const auto& fit : fits_) {
      const SplitPoint& point = fit->point();
      if (request_.choose) tried.models.push_back(problem_.model_at(point.parameters));
      if (fit == fits_.back()) break;
      tried.held_out_losses.push_back(point.scores.held_out_loss / point.scores.held_out_weight);
      tried.held_out_accuracies.push_back(point.scores.held_out_right /
                                          point.scores.held_out_weight);
    }
    task_.session.log(
        LogLevel::detail,
        fmt::format("l2 {:.4g}, l1 {:.4g}: held-out loss {:.8g}, after {} passes", penalty.l2,
                    penalty.l1, mean_of(tried.held_out_losses), tried.passes));
    return tried;
  }

  const SolverTask& task_;
  const Problem& problem_;
  const PathRequest& request_;
  ResidentSet::Check check_;
  SplitContext context_;
  /// These two have an entry for each split, and then one for all rows.
  std::vector<SplitPoint> cold_;
  std::vector<std::unique_ptr<SplitFit>> fits_;
  Penalty last_;
  /// Below these, no feature is held back much. Until then, the walk must not end: features of a
  /// wide spread may overfit long before the others can enter. A given path is walked whole.
  Penalty releasing_{-1, -1};
};

}  // namespace

std::vector<PathPoint> Path::points() const {
  std::vector<PathPoint> all;
  for (const TriedPenalty& each : tried) {
    const double mean = mean_of(each.held_out_losses);
    const auto count = static_cast<double>(each.held_out_losses.size());
    double squares = 0;
    for (const double loss : each.held_out_losses) squares += (loss - mean) * (loss - mean);
    all.push_back(
        {each.penalty.l2, each.penalty.l1, mean, std::sqrt(squares / count / (count - 1))});
  }
  return all;
}

Path cross_validate(const SolverTask& task, const PathRequest& request, bool has_exact_rounds) {
  return PathWalk(task, request, has_exact_rounds).run();
}

}  // namespace firstk
