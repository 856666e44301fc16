#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "firstk/loss.h"

namespace firstk {

// A label is ±1 for the two-class losses, and the index of the class for softmax.

/// As the command line spells it.
std::string_view name_of(Loss loss);

std::optional<Loss> built_in_loss(std::string_view name);
/// Throws InputError for anything but the name of a built-in loss.
Loss loss_named(std::string_view name);

std::size_t class_of(double label, std::size_t classes);

/// Returns one row's loss, and replaces its scores by the loss's derivatives in them.
double loss_and_slopes(Loss loss, double label, std::span<double> scores);

/// Replaces the scores by the loss's Hessian in them, times `direction`.
void curvature_times(Loss loss, double label, std::span<double> scores,
                     std::span<const double> direction);

/// The loss's largest second derivative at scores of zero.
double curvature_at_zero(Loss loss, std::size_t outputs);

/// Replaces the scores by their probabilities, and returns the log of the sum of their
/// exponentials.
double softmax(std::span<double> scores);

/// 1 / (1 + exp(−z))
double sigmoid(double z);

}  // namespace firstk
