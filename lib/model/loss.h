#pragma once

#include <optional>

#include <string>
#include "lib/model/loss_function.h"

namespace firstk {

std::span<const LossFunction* const> built_in_losses();
const LossFunction& function_of(Loss loss);
/// Only the Tweedie loss takes the power.
LossFunction function_of(Loss loss, std::optional<double> tweedie_power);
inline std::string_view name_of(Loss loss) { return function_of(loss).name; }
/// Such as "squared, logistic".
std::string names_of_losses();

/// With any power, as in "tweedie 1.5". The workers know a loss by this.
std::string full_name_of(const LossFunction& loss);
std::optional<LossFunction> built_in_loss(std::string_view full_name);
/// Throws InputError for anything but the name of a built-in loss.
Loss loss_named(std::string_view name);

std::size_t class_of(double label, std::size_t classes);

/// Replaces the scores by their probabilities, and returns the log of the sum of their
/// exponentials.
double softmax(std::span<double> scores);

/// 1 / (1 + exp(−z))
double sigmoid(double z);

}  // namespace firstk
