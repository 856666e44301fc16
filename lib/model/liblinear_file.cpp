#include "lib/model/liblinear_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <climits>
#include <cmath>

#include "firstk/error.h"
#include "firstk/model.h"
#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/text.h"
#include "lib/model/loss.h"

namespace firstk {

std::vector<int> liblinear_labels(std::span<const std::string> classes) {
  std::vector<int> labels;
  for (const std::string& name : classes) {
    const double value = parse_real(name).value_or(NAN);
    if (value != std::floor(value) || std::abs(value) > INT_MAX) {
      fail<InputError>(
          "LIBLINEAR's labels are whole numbers, and the class {} is not; number the classes, or "
          "leave out @export_liblinear",
          excerpt(name));
    }
    labels.push_back(static_cast<int>(value));
  }
  return labels;
}

void require_liblinear(Loss loss, const DataLayout& layout) {
  if (function_of(loss).liblinear_solver.empty())
    fail<InputError>("LIBLINEAR has no {} loss; leave out @export_liblinear", name_of(loss));
  const bool has_categories = FeatureMap(layout).has_categories();
  if (has_categories || has_offsets(layout)) {
    fail<InputError>("LIBLINEAR has no {}; leave out @export_liblinear",
                     has_categories ? "categories" : "offsets");
  }
}

std::string to_liblinear(const Model& model) {
  require_liblinear(model.loss, model.layout);
  std::vector<int> labels = liblinear_labels(model.classes);
  const bool several = labels.size() > 2;
  // Its positive class comes first.
  if (labels.size() == 2) std::swap(labels[0], labels[1]);
  std::string_view solver = function_of(model.loss).liblinear_solver;
  // Under L2R_LR it would offer one-against-rest probabilities, which are not softmax's.
  if (several) solver = "MCSVM_CS";

  const Eigen::Index features = model.weights.cols();
  std::string text =
      fmt::format("solver_type {}\nnr_class {}\n", solver, several ? labels.size() : 2);
  if (!labels.empty()) text += fmt::format("label {}\n", fmt::join(labels, " "));
  text += fmt::format("nr_feature {}\nbias 1\nw\n", features);
  const auto add_line = [&](const auto& weight_of) {
    if (model.weights.rows() == 2) {
      text += fmt::format("{}\n", weight_of(1) - weight_of(0));
      return;
    }
    for (Eigen::Index k = 0; k < model.weights.rows(); ++k)
      text += fmt::format("{} ", weight_of(k));
    text.back() = '\n';
  };
  for (Eigen::Index j = 0; j < features; ++j) {
    add_line([&](Eigen::Index k) { return model.weights(k, j); });
  }
  add_line([&](Eigen::Index k) { return model.intercept(k); });
  return text;
}

}  // namespace firstk
