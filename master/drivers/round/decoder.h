#pragma once

#include <cstddef>
#include <functional>
#include <map>

#include "codes/gradient/tree_sum.h"
#include "codes/rows/placement.h"
#include "lib/wire/exchange_messages.h"
#include "lib/wire/round_messages.h"

namespace firstk {

/// Turns the results of one round into its answer.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Whether `result` has the form that the unit's result must have.
  [[nodiscard]] virtual bool fits(const Unit& unit, const Result& result) const = 0;

  /// Called at most once for each symbol of a stripe, unless the result folds in others.
  virtual void accept(const Unit& unit, Result result) = 0;

  /// Called when a stripe has enough symbols. Returns false where they cannot give an accurate
  /// answer, and is then called again after one more. All plain symbols must always do.
  virtual bool decode(std::size_t stripe) = 0;
};

/// Shows each result to a function, on its way to the round's own decoder.
class ObservedDecoder final : public Decoder {
 public:
  using Observer = std::function<void(const Unit&, const Result&)>;

  ObservedDecoder(Decoder& decoder, Observer observer)
      : decoder_(decoder), observer_(std::move(observer)) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return decoder_.fits(unit, result);
  }

  void accept(const Unit& unit, Result result) override {
    observer_(unit, result);
    decoder_.accept(unit, std::move(result));
  }

  bool decode(std::size_t stripe) override { return decoder_.decode(stripe); }

 private:
  Decoder& decoder_;
  Observer observer_;
};

/// A decoder whose answer is one sum of results, which the workers can therefore add up. It accepts
/// results that their workers have kept.
class SumDecoder : public Decoder {
 public:
  struct Parts {
    std::map<WorkerId, std::vector<Addend>> kept;
    /// The sum of the results that have come to the master.
    TreeSum own;
  };

  /// Each result is one row of `size` float64.
  explicit SumDecoder(std::size_t size) : size_(size) {}

  /// Only for a sum without weights, of an even size.
  void use_float32() { element_ = Element::float32; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * size_of(element_); }
  /// Whether each stripe is one leaf of the sum, with a weight of 1, whoever computes it.
  [[nodiscard]] virtual bool has_fixed_leaves() const { return false; }
  /// With those: the results so far that this worker keeps.
  [[nodiscard]] virtual std::vector<Addend> kept_by(WorkerId /*worker*/) const { return {}; }
  /// Call once every stripe is decoded.
  [[nodiscard]] virtual Parts parts() const = 0;

 protected:
  [[nodiscard]] bool is_addend(const Result& result) const {
    return result.is_kept || TreeSum::is_vector(result.block, size_, element_);
  }

 private:
  std::size_t size_;
  Element element_ = Element::float64;
};

}  // namespace firstk
