#include "lib/model/split_sums.h"

#include <algorithm>

#include "lib/model/linear_pass.h"
#include "lib/model/row_loss.h"

namespace firstk {
namespace {

SplitRole role_in(const Examples& examples, std::size_t count, std::size_t row, std::size_t split) {
  return split < count ? examples.splits.as<SplitRole>()[(row * count) + split]
                       : SplitRole::training;
}

bool predicts_class(double label, std::span<const double> scores, double offset) {
  if (scores.size() == 1) return (scores[0] + offset > 0) == (label > 0);
  return static_cast<double>(std::ranges::max_element(scores) - scores.begin()) == label;
}

}  // namespace

void add_split_sums(const LossFunction& loss, std::span<const std::uint64_t> splits,
                    std::span<const double> parameters, const Examples& examples,
                    std::span<double> sums) {
  const std::size_t all_outputs = parameters.size() / (examples.features.cols + 1);
  const std::size_t outputs = all_outputs / splits.size();
  const std::size_t count = examples.split_count();
  std::vector<double> slopes;
  std::vector<double> values;
  const auto step_model = [&](std::size_t model, RowRange rows, std::span<double> scores) {
    const auto scores_of = [&](std::size_t i) {
      return scores.subspan((i * all_outputs) + (model * outputs), outputs);
    };
    for (std::size_t k = 0; k < outputs; ++k) {
      for (std::size_t i = 0; i < rows.size(); ++i) slopes[(i * outputs) + k] = scores_of(i)[k];
    }
    evaluate_rows(loss, examples, rows, slopes, values);
    SplitScores own;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = rows.begin + i;
      const SplitRole role = role_in(examples, count, row, splits[model]);
      const double weight = includes(role, SplitRole::training) ? examples.weight(row) : 0;
      if (includes(role, SplitRole::held_out)) {
        own.held_out_loss += weighted(examples.weight(row), values[i]);
        own.held_out_weight += examples.weight(row);
        if (predicts_class(examples.label(row), scores_of(i), examples.offset(row)))
          own.held_out_right += examples.weight(row);
      }
      own.loss += weighted(weight, values[i]);
      own.weight += weight;
      for (std::size_t k = 0; k < outputs; ++k)
        scores_of(i)[k] = weighted(weight, slopes[(i * outputs) + k]);
    }
    std::size_t next = parameters.size() + (model * SplitScores::size);
    for (const double sum :
         {own.loss, own.weight, own.held_out_loss, own.held_out_weight, own.held_out_right})
      sums[next++] += sum;
  };
  const auto step = [&](RowRange rows, std::span<double> scores) {
    slopes.resize(rows.size() * outputs);
    values.resize(rows.size());
    for (std::size_t model = 0; model < splits.size(); ++model) step_model(model, rows, scores);
  };
  linear_pass(examples.features, parameters, step, sums.first(parameters.size()));
}

Examples training_rows_of(Examples examples, std::size_t split) {
  std::vector<double> weights(examples.rows());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (includes(role_in(examples, examples.split_count(), row, split), SplitRole::training))
      weights[row] = examples.weight(row);
  }
  examples.weights = Bytes::adopt(std::move(weights));
  return examples;
}

}  // namespace firstk
