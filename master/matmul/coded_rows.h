#pragma once

#include <cstdint>
#include <vector>

#include "codes/placement.h"
#include "codes/stripe_code.h"
#include "master/matmul/survey.h"

namespace firstk {

/// A, and the code that its panels are under.
class CodedRows {
 public:
  /// `survey` must outlive it.
  CodedRows(Source source, const Survey& survey, const Placement& placement, std::uint64_t seed);

  [[nodiscard]] const RowSource& source() const { return *source_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const StripeCode& code() const { return code_; }
  [[nodiscard]] std::size_t stripes() const { return panels_.size(); }
  [[nodiscard]] const std::vector<RowRange>& panels(std::size_t stripe) const {
    return panels_[stripe];
  }

  /// A plain panel comes from the source as it is. Row i of a parity panel combines row i of each
  /// plain panel, scaled; a shorter panel counts as padded with zeros.
  [[nodiscard]] Block panel(const Unit& unit) const;

 private:
  Source source_;
  const Survey& survey_;
  std::vector<std::vector<RowRange>> panels_;
  StripeCode code_;
};

}  // namespace firstk
