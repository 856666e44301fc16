#include "master/jobs/train/training_set.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"

namespace firstk {

TrainingSet::TrainingSet(Given given, const EncodedLabels& labels)
    : name_(std::move(given.name)),
      layout_(std::move(given.layout)),
      loss_(function_of(labels.loss, labels.tweedie_power)),
      outputs_(labels.outputs()),
      classes_(labels.classes),
      shape_(given.shape),
      entries_(given.entries),
      given_cols_(cols()),
      total_weight_(given.total_weight) {
  if (shape_.element != Element::float32 || (loss() == Loss::custom && !given.is_for_function))
    shape_.element = Element::float64;
  if (total_weight_ <= 0 || !std::isfinite(total_weight_)) {
    fail<InputError>("the row weights of {} add up to {}; they need a finite sum above 0", name_,
                     total_weight_);
  }
  if (given.has_offsets && !given.is_for_function &&
      (loss() == Loss::custom || loss_.scores_each_class())) {
    fail<InputError>(
        "a {} model takes no @offset or @exposure; leave it out, or choose another @loss",
        loss_.name);
  }
  // A file for prediction then has to supply them too.
  if (given.has_offsets && !has_offsets(layout_)) {
    layout_.format = "table";
    if (layout_.column_roles.empty()) layout_.column_roles.assign(given_cols_, "feature");
    layout_.column_roles.emplace_back("offset");
    if (!layout_.column_names.empty()) layout_.column_names.emplace_back("offset");
  }
  if (given_cols_ >= max_dimension) {
    fail<InputError>("{} has {} features, and there must be fewer than {}", name_, given_cols_,
                     max_dimension);
  }
}

// Hashed features leave most columns empty, and each would cost every round and every solver step.
const std::vector<std::uint32_t>& TrainingSet::drop_unused_columns(const std::vector<bool>& used) {
  if (keeps_all_columns_for(static_cast<std::size_t>(std::ranges::count(used, true)))) return kept_;
  for (std::size_t column = 0; column < given_cols_; ++column) {
    if (used[column]) kept_.push_back(static_cast<std::uint32_t>(column));
  }
  shape_.cols = kept_.size();
  return kept_;
}

}  // namespace firstk
