#pragma once

#include "lib/model/examples.h"
#include "lib/wire/terms.h"

// The check of the workers at the end of a fit.

namespace firstk {

/// A sum over rows whose right value the master can compute itself.
struct AuditSum {
  /// A GradientSpec.
  Packed gradient;
  Block parameters;
  static auto fields(auto& m) { return std::tie(m.gradient, m.parameters); }
};

/// Has a worker check its copy of the data, and compute these sums over the rows in the message.
struct Audit {
  std::uint64_t number = 0;
  DataId data = 0;
  Examples rows;
  std::vector<AuditSum> sums;
  static auto fields(auto& m) { return std::tie(m.number, m.data, m.rows, m.sums); }
};

struct AuditAnswer {
  std::uint64_t number = 0;
  /// Whether all chunks that it has used still have the checksums that they had on arrival.
  bool data_is_intact = false;
  std::vector<Block> sums;
  static auto fields(auto& m) { return std::tie(m.number, m.data_is_intact, m.sums); }
};

}  // namespace firstk
