#pragma once

#include <set>
#include <vector>

#include "master/round/decoder.h"

namespace firstk {

/// Who has contributed to a fit, and with what to its latest round.
struct Contributions {
  struct Sum {
    Unit unit;
    /// Above 1, the sum also covers the units of the following stripes.
    std::size_t stripes = 1;
    /// The gradient and the loss, or after a CurvatureRequest only the loss.
    Bytes numbers;
  };

  /// Empty where the fit has no rounds.
  std::set<WorkerId> workers;
  bool has_hessians = false;

  // Of the latest round.
  Block parameters;
  std::vector<Sum> sums;
};

/// Notes each result on its way to the round's own decoder.
class NotingDecoder final : public Decoder {
 public:
  NotingDecoder(Decoder& decoder, Contributions& notes, bool only_loss)
      : decoder_(decoder), notes_(notes), only_loss_(only_loss) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return decoder_.fits(unit, result);
  }

  void accept(const Unit& unit, Result result) override {
    const Bytes& all = result.block.values;
    notes_.workers.insert(unit.worker);
    notes_.sums.push_back({unit, 1 + result.folded.size(),
                           only_loss_ ? Bytes::adopt(std::vector{all.as<double>().back()}) : all});
    decoder_.accept(unit, std::move(result));
  }

  bool decode(std::size_t stripe) override { return decoder_.decode(stripe); }
  [[nodiscard]] double flops() const override { return decoder_.flops(); }

 private:
  Decoder& decoder_;
  Contributions& notes_;
  bool only_loss_;
};

}  // namespace firstk
