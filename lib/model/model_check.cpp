#include "lib/model/model_check.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/model/loss.h"

namespace firstk {
namespace {

void check_layout(const DataLayout& layout, std::optional<Eigen::Index> features) {
  const std::vector<std::string>& roles = layout.column_roles;
  const bool names_fit = layout.column_names.empty() || layout.column_names.size() == roles.size();
  const bool roles_fit =
      roles.empty() || !features || std::count(roles.begin(), roles.end(), "feature") == features;
  if (!names_fit || !roles_fit || layout.index_base > 1) {
    fail<InputError>("the model's description of its data does not match its weights");
  }
}

}  // namespace

void check_consistency(const Model& model) {
  const auto& [loss, name, classes, weights, intercept, l2, l1, layout] = model;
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
  if (!weights.allFinite() || !intercept.allFinite() || !std::isfinite(l2 + l1)) {
    fail<InputError>("the model has a number that is not finite");
  }
  check_layout(layout, loss == Loss::custom ? std::nullopt : std::optional(weights.cols()));
}

}  // namespace firstk
