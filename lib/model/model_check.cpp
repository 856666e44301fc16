#include "lib/model/model_check.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/model/loss.h"

namespace firstk {
namespace {

void check_layout(const DataLayout& layout, std::optional<Eigen::Index> features) {
  const std::vector<std::string>& roles = layout.column_roles;
  const bool names_fit = layout.column_names.empty() || layout.column_names.size() == roles.size();
  const bool roles_fit =
      roles.empty() || !features || std::cmp_equal(FeatureMap(layout).size(), *features);
  if (!names_fit || !roles_fit || layout.index_base > 1) {
    fail<InputError>("the model's description of its data does not match its weights");
  }
}

}  // namespace

void check_consistency(const Model& model) {
  const auto& [loss, classes, weights, intercept] =
      std::tie(model.loss, model.classes, model.weights, model.intercept);
  const LossFunction& function = function_of(loss);
  const auto outputs = static_cast<Eigen::Index>(function.scores_each_class() ? classes.size() : 1);
  const bool two_classes = function.label == LossFunction::Label::sign;
  if ((two_classes && classes.size() != 2) ||
      (function.scores_each_class() && classes.size() < 2)) {
    fail<InputError>("a {} model cannot have {} classes", name_of(loss), classes.size());
  }
  if (weights.rows() != outputs || intercept.size() != outputs) {
    fail<InputError>("the model has {} rows of weights and {} intercepts, and needs {} of each",
                     weights.rows(), intercept.size(), outputs);
  }
  if (!weights.allFinite() || !intercept.allFinite() ||
      !std::isfinite(model.l2 + model.l1 + model.total_weight + model.tweedie_power.value_or(0) +
                     model.dispersion.value_or(0))) {
    fail<InputError>("the model has a number that is not finite");
  }
  if (model.tweedie_power.has_value() != (loss == Loss::tweedie))
    fail<InputError>("a tweedie model needs its power, and no other has one");
  const PlainMatrix& errors = model.standard_errors;
  if (model.intercept_standard_errors.size() != errors.rows() ||
      (errors.rows() > 0 && (errors.rows() != outputs || errors.cols() != weights.cols())))
    fail<InputError>("the model's standard errors do not match its weights");
  check_layout(model.layout, loss == Loss::custom ? std::nullopt : std::optional(weights.cols()));
}

}  // namespace firstk
