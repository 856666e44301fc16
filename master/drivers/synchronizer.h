#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/time.h"
#include "lib/wire/terms.h"

namespace firstk {

/// Decides when a worker may start its next iteration, in a scheme without common rounds. Does no
/// I/O and reads no clock.
class Synchronizer {
 public:
  virtual ~Synchronizer() = default;

  /// Whether every chunk goes through every iteration, whoever computes it.
  [[nodiscard]] virtual bool keeps_count() const = 0;

  /// `lead` is by how many iterations the new one would be ahead of the slowest chunk.
  [[nodiscard]] virtual bool may_start(WorkerId worker, std::uint64_t lead) const = 0;

  /// Which workers have chunks, and whether all chunks have a worker.
  virtual void on_owners(const std::vector<bool>& /*working*/, bool /*complete*/, Time /*now*/) {}
  virtual void on_push(WorkerId /*worker*/, Time /*now*/) {}
  /// Returns when to call it again if nothing happens.
  virtual Time on_time(Time /*now*/) { return never; }

  /// Grows whenever it lets workers go on for a reason other than their lead.
  [[nodiscard]] virtual std::uint64_t releases() const { return 0; }
  /// Of the worker's next push.
  [[nodiscard]] virtual double weight(WorkerId /*worker*/) const { return 1; }
};

}  // namespace firstk
