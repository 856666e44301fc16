#pragma once

#include <memory>

#include "master/data/placed_data.h"
#include "master/drivers/round/round_request.h"
#include "master/report/recorder.h"
#include "master/runtime.h"

namespace firstk {

/// Times the master's own encoding and decoding. Only under the runtime's lock.
class CodingTimer {
 public:
  CodingTimer(Runtime& runtime, Recorder& recorder) : runtime_(runtime), recorder_(recorder) {}

  /// For work that began at `start` and ends now. A simulated clock first moves on by the flops.
  void count(Payload payload, Time start, double flops);

  /// From now on, the request's panels are counted as they are made.
  void watch(DataRequest& request);
  /// The same for the task's operands and its decoder. The result must outlive the round.
  [[nodiscard]] std::unique_ptr<Decoder> watch(RoundRequest& task);

  [[nodiscard]] Time now() const { return runtime_.now(); }

 private:
  Runtime& runtime_;
  Recorder& recorder_;
};

}  // namespace firstk
