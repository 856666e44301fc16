#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "master/drivers/round/round.h"

namespace firstk {

/// What a round under a polynomial code adds to its orders.
struct CodedTask {
  /// The code in force, without the attempt and the operands.
  std::function<CodedOrder()> order;
  std::function<Block(std::size_t symbol)> operand;
  /// How many blocks of B each operand combines.
  std::size_t sources = 1;
};

/// Hears of a round, and of the replies that come after it, until another round starts or the data
/// is dropped.
struct RoundListener {
  std::function<void(WorkerId, const Reply&, Time)> on_reply;
  std::function<void(Time)> on_end;
};

/// What a job asks of one round.
struct RoundRequest {
  DataId data = 0;
  Block operand;
  std::optional<GradientSpec> gradient;
  std::optional<CodedTask> coded;
  /// Of a needed result. Under a polynomial code, those of the last attempt share the useful flops.
  double flops_per_entry = 0;
  /// What one machine would need for the whole round.
  double useful_flops = 0;
  std::unique_ptr<Schedule> schedule;
  PartialResultPolicy partial;
  /// Must outlive the round.
  Decoder* decoder = nullptr;
  std::optional<RoundListener> listener;
};

}  // namespace firstk
