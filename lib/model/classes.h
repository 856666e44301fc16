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
  std::optional<double> tweedie_power;

  [[nodiscard]] std::size_t outputs() const {
    return function_of(loss).scores_each_class() ? classes.size() : 1;
  }
};

/// Whether every label is a number. Long whole numbers may be ranked as text all the same.
bool are_numbers(const Labels& labels);

/// For such labels, the number that one of their values stands for.
double number_of(const Labels& labels, double label);

/// Without a loss, the labels choose it. Throws InputError where they do not suit it.
/// Where the data lists each distinct label only once, `rows` says how many rows have them.
EncodedLabels encode_labels(const LabelledData& data, std::optional<Loss> loss,
                            std::size_t rows = 0);

/// Finds labels among a model's classes. Numbers match by value, so that "+1" is "1.0".
class ClassFinder {
 public:
  /// Both must outlive it.
  ClassFinder(const Labels& labels, const std::vector<std::string>& classes);

  /// The index of one of the labels' values, or the number of classes where it is none of them.
  std::size_t find(double label);

 private:
  [[nodiscard]] std::size_t look_up(double label) const;

  const Labels& labels_;
  const std::vector<std::string>& classes_;
  std::map<std::string, std::size_t> by_spelling_;
  std::map<double, std::size_t> by_value_;
  std::map<double, std::size_t> found_;
};

}  // namespace firstk
