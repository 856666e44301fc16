#pragma once

#include <span>

#include "lib/model/examples.h"
#include "lib/model/loss_function.h"

// Sums for several models at once, each of which trains on the rows of one split. The split beyond
// the last stands for all rows.

namespace firstk {

/// What one model makes of its rows. Each number is a weighted sum.
struct SplitScores {
  static constexpr std::size_t size = 5;

  double loss = 0;
  double weight = 0;
  double held_out_loss = 0;
  double held_out_weight = 0;
  /// Of the held-out rows whose class it predicts.
  double held_out_right = 0;
};

/// The sums are the gradients, in the shape of the parameters, and then each model's SplitScores.
/// One number is left at the end.
constexpr std::size_t split_sums_size(std::size_t all_parameters, std::size_t models) {
  return all_parameters + (models * SplitScores::size) + 1;
}

/// `parameters` has those of one model after the other. It reads the rows only once.
void add_split_sums(const LossFunction& loss, std::span<const std::uint64_t> splits,
                    std::span<const double> parameters, const Examples& examples,
                    std::span<double> sums);

/// With no weight for the rows on which that split does not train.
Examples training_rows_of(Examples examples, std::size_t split);

}  // namespace firstk
