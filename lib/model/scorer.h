#pragma once

#include "firstk/metrics.h"
#include "firstk/model.h"
#include "lib/model/classes.h"

namespace firstk {

/// Sums the errors of the rows that have labels.
class Scorer {
 public:
  /// Both must outlive it.
  Scorer(const Model& model, const LabelledData& data);

  /// `predicted` is the row's class, for a classifier. The scores are overwritten.
  void add(std::size_t row, std::span<double> scores, std::size_t predicted);
  [[nodiscard]] Metrics metrics();

 private:
  struct Ranked {
    double score = 0;
    /// It is negative for a row of the first class.
    double weight = 0;
  };

  void add_amount(double label, double weight, std::span<double> scores);
  [[nodiscard]] std::optional<double> area_under_curve();

  LossFunction function_;
  const LabelledData& data_;
  ClassFinder finder_;
  std::vector<std::string> names_;
  Metrics metrics_;
  double weight_ = 0;
  double right_ = 0;
  double loss_ = 0;
  double squares_ = 0;
  SpoolVector<Ranked> ranked_;
};

}  // namespace firstk
