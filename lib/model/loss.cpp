#include "lib/model/loss.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/model/standard_losses.h"
#include "lib/model/tweedie_losses.h"

namespace firstk {
namespace {

// In the order of Loss.
constexpr std::array loss_table{&squared_loss, &logistic_loss, &softmax_loss, &squared_hinge_loss,
                                &poisson_loss, &gamma_loss,    &tweedie_loss};
static_assert(loss_table.size() == static_cast<std::size_t>(Loss::custom), "a loss lacks its row");

// A custom model brings its own arithmetic.
constexpr LossFunction custom_loss{Loss::custom, "custom", LossFunction::Label::number,
                                   nullptr,      nullptr,  1};

}  // namespace

std::span<const LossFunction* const> built_in_losses() { return loss_table; }

const LossFunction& function_of(Loss loss) {
  return loss == Loss::custom ? custom_loss : *loss_table.at(static_cast<std::size_t>(loss));
}

LossFunction function_of(Loss loss, std::optional<double> tweedie_power) {
  LossFunction function = function_of(loss);
  if (loss == Loss::tweedie && tweedie_power) function.power = tweedie_power;
  return function;
}

std::string full_name_of(const LossFunction& loss) {
  if (loss.loss != Loss::tweedie) return std::string(loss.name);
  return fmt::format("{} {}", loss.name, loss.power.value_or(0));
}

std::optional<LossFunction> built_in_loss(std::string_view full_name) {
  const std::optional<double> power = parse_real(full_name.substr(full_name.find(' ') + 1));
  for (const LossFunction* row : loss_table) {
    const LossFunction loss = function_of(row->loss, power);
    if (full_name_of(loss) == full_name) return loss;
  }
  return std::nullopt;
}

Loss loss_named(std::string_view name) {
  const auto* found = std::ranges::find(loss_table, name, &LossFunction::name);
  if (found != loss_table.end()) return (*found)->loss;
  fail<InputError>("there is no loss '{}'; choose one of {}", name, names_of_losses());
}

std::string names_of_losses() {
  std::string names;
  for (const LossFunction* loss : loss_table)
    names.append(names.empty() ? "" : ", ").append(loss->name);
  return names;
}

std::size_t class_of(double label, std::size_t classes) {
  // The label comes off the wire, so it must not be trusted as an index.
  return static_cast<std::size_t>(label >= 0 ? std::min<double>(label, classes - 1) : 0);
}

double softmax(std::span<double> scores) {
  const double largest = *std::max_element(scores.begin(), scores.end());
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - largest);
  for (double& score : scores) score /= sum;
  return largest + std::log(sum);
}

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

}  // namespace firstk
