#include "lib/model/model_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/io/categories/feature_map.h"
#include "lib/io/common/text.h"
#include "lib/model/loss.h"
#include "lib/model/model_check.h"

namespace firstk {
namespace {

using SummaryRow = std::vector<std::string>;

std::size_t letters_in(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; }));
}

/// The first column stands on the left, and the others on the right.
std::string aligned(std::span<const SummaryRow> rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const SummaryRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], letters_in(row[i]));
  }
  std::string text;
  for (const SummaryRow& row : rows) {
    text += row[0] + std::string(widths[0] - letters_in(row[0]), ' ');
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

SummaryRow coefficient_row(std::string name, double value, std::optional<double> error) {
  SummaryRow row{on_one_line(std::move(name)), fmt::format("{:.6g}", value + 0.0)};
  if (!error) return row;
  if (std::isnan(*error)) {
    row.emplace_back("-");
    return row;
  }
  const double z = value / *error;
  row.insert(row.end(), {fmt::format("{:.6g}", *error), fmt::format("{:.2f}", z),
                         fmt::format("{:.3g}", std::erfc(std::abs(z) / std::numbers::sqrt2))});
  return row;
}

std::string coefficients_of(const Model& model, Eigen::Index output) {
  constexpr Eigen::Index most_with_zeros = 1000;
  const FeatureMap map(model.layout);
  const bool has_errors = model.standard_errors.rows() > 0;
  std::vector<SummaryRow> rows{{"", "coefficient"}};
  if (has_errors) rows[0].insert(rows[0].end(), {"standard error", "z", "p"});
  const bool is_custom = model.loss == Loss::custom;
  if (!is_custom) {
    rows.push_back(coefficient_row(
        "(intercept)", model.intercept(output),
        has_errors ? std::optional(model.intercept_standard_errors(output)) : std::nullopt));
  }
  std::size_t zeros = 0;
  for (Eigen::Index j = 0; j < model.weights.cols(); ++j) {
    const double value = model.weights(output, j);
    if (value == 0 && model.weights.cols() > most_with_zeros) {
      ++zeros;
      continue;
    }
    rows.push_back(coefficient_row(
        is_custom ? fmt::format("parameter {}", j + 1)
                  : map.name_of_feature(static_cast<std::size_t>(j)),
        value, has_errors ? std::optional(model.standard_errors(output, j)) : std::nullopt));
  }
  return aligned(rows) + (zeros > 0 ? fmt::format("and {} coefficients of 0\n", zeros) : "");
}

std::string heading_of(const Model& model) {
  std::string text =
      fmt::format("{} model with {}", describe_loss(model), describe_penalties(model));
  const DataLayout& layout = model.layout;
  for (std::size_t column = 0; column < layout.column_names.size(); ++column) {
    const std::string& role = layout.column_roles[column];
    if (role == "label" || role == "weight" || role == "offset" || role == "exposure")
      text += fmt::format("; {} {}", role, layout.column_names[column]);
  }
  if (model.classes.size() == 2 && model.weights.rows() == 1)
    text += fmt::format("; {} against {}", model.classes[1], model.classes[0]);
  return on_one_line(text) + '\n';
}

std::string note_on_errors(const Model& model) {
  if (model.standard_errors.rows() > 0) {
    std::string text;
    if (model.dispersion) text = fmt::format("The dispersion is {:.6g}.\n", *model.dispersion);
    if (model.standard_errors.hasNaN() || model.intercept_standard_errors.hasNaN())
      text +=
          "A - marks what is held at 0, as a reference level is, or what the data cannot tell from "
          "other features.\n";
    return text;
  }
  if (!function_of(model.loss).is_likelihood())
    return "Standard errors do not apply to this loss.\n";
  if (model.l1 > 0 || model.l2 > 0) return "Standard errors do not apply under a penalty.\n";
  return "It has no standard errors.\n";
}

std::string path_table(const Model& model) {
  std::vector<SummaryRow> rows{{"", "l2", "l1", "held-out loss", "standard error"}};
  for (const PathPoint& point : model.path) {
    rows.push_back({point.l2 == model.l2 && point.l1 == model.l1 ? "chosen" : "",
                    fmt::format("{:.4g}", point.l2), fmt::format("{:.4g}", point.l1),
                    fmt::format("{:.6g}", point.held_out_loss),
                    fmt::format("{:.2g}", point.error)});
  }
  return aligned(rows);
}

}  // namespace

std::string describe_loss(const Model& model) {
  return full_name_of(function_of(model.loss, model.tweedie_power));
}

std::string describe_penalties(const Model& model) {
  if (model.l2 == 0 && model.l1 == 0) return "no penalty";
  return fmt::format("l2 {:.4g} and l1 {:.4g}", model.l2, model.l1);
}

std::string summary_of(const Model& model) {
  check_consistency(model);
  std::string text = heading_of(model);
  for (Eigen::Index output = 0; output < model.weights.rows(); ++output) {
    if (model.weights.rows() > 1)
      text +=
          fmt::format("\nclass {}", on_one_line(model.classes[static_cast<std::size_t>(output)]));
    text += '\n' + coefficients_of(model, output);
  }
  text += '\n' + note_on_errors(model);
  return model.path.empty() ? text : text + "\nCross-validation:\n" + path_table(model);
}

}  // namespace firstk
