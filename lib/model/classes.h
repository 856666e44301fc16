#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/io/labelled_data.h"
#include "lib/model/loss.h"

namespace firstk {

/// Labels as a loss takes them: see LossFunction::Label.
struct EncodedLabels {
  Loss loss = Loss::squared;
  /// See Model::classes.
  std::vector<std::string> classes;
  SpoolVector<double> values;

  [[nodiscard]] std::size_t outputs() const {
    return function_of(loss).scores_each_class() ? classes.size() : 1;
  }
};

/// Whether every label is a number. Long whole numbers may be ranked as text all the same.
bool are_numbers(const Labels& labels);

/// For such labels, the number that one of their values stands for.
double number_of(const Labels& labels, double label);

/// Without a loss, the labels choose it. Throws InputError where they do not suit it.
EncodedLabels encode_labels(const LabelledData& data, std::optional<Loss> loss);

/// Each row's index among `classes`, or their count where it is none of them. Numbers match by
/// value, so that "+1" is "1.0".
std::vector<std::size_t> find_classes(const Labels& labels,
                                      const std::vector<std::string>& classes);

}  // namespace firstk
