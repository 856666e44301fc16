#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "master/jobs/matmul/exact_check.h"
#include "master/jobs/matmul/rounded_check.h"

namespace firstk {

/// Takes the statistics of A's rows. The same pass prepares the test that suits its products.
class ProductCheck {
 public:
  /// `integers` says that A and each B hold whole numbers. Throws InputError where A is not finite.
  ProductCheck(Factor a, bool verify, bool integers, std::uint64_t seed);

  [[nodiscard]] const RowStatistics& statistics() const { return statistics_; }
  [[nodiscard]] bool integers() const { return integers_; }

  /// The product, as int64 for integers. Where it is wrong, `expel` looks for a worker to drop, and
  /// if it finds one there is no product. Rows that are off though every worker may be right are
  /// computed here. Only with `verify`.
  [[nodiscard]] std::optional<Block> verified(const Block& b, double norm_of_b, Block c,
                                              const ProductOrigin& origin,
                                              const std::function<bool()>& expel) const;

  /// Reads A again, and throws InputError where it is no longer what it was. This also sees
  /// a change to memory, and one that has left a file's time as it was.
  void require_unchanged() const;

 private:
  [[nodiscard]] Findings examine_exactly(const Block& b, const Block& c) const;
  [[nodiscard]] Block with_rows_computed(const Block& b, const Block& c,
                                         std::span<const std::size_t> rows) const;

  Factor a_;
  bool integers_;
  std::uint64_t seed_;
  std::optional<ExactCheck> exact_;
  std::optional<RoundedCheck> rounded_;
  RowStatistics statistics_;
};

}  // namespace firstk
