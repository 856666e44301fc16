#pragma once

#include "lib/wire/terms.h"

// Python functions that the workers sum over rows. Only python/firstk reads their bytes and texts.

namespace firstk {

/// Without any code, it has the worker forget the function.
struct DefineFunction {
  std::uint64_t function = 0;
  Bytes code;
  static auto fields(auto& m) { return std::tie(m.function, m.code); }
};

/// Says that a call gave no result of the expected form, so that zeros take its place. It comes
/// before the Reply that has those.
struct FunctionReport {
  enum class Kind : std::uint8_t { from_python, from_worker, last = from_worker };

  std::uint64_t call = 0;
  Kind kind = Kind::from_python;
  std::string text;
  static auto fields(auto& m) { return std::tie(m.call, m.kind, m.text); }
};

/// Makes a round's units sums of a function, whose arguments are the operand.
struct FunctionSpec {
  static constexpr std::string_view kind = "function";

  std::uint64_t function = 0;
  std::uint64_t call = 0;
  /// Of the arguments and the result.
  std::string description;
  /// The result has so many numbers. If there are none, the round only finds out its form.
  std::uint64_t size = 0;
  /// The rows are dealt into so many batches, anew in each epoch. The step counts batches.
  std::uint64_t batches = 1;
  std::uint64_t step = 0;
  std::uint64_t seed = 0;
  Element element = Element::float64;
  /// See GradientSpec::Form.
  bool is_folded = false;
  bool has_labels = false;
  /// For a call that uses no processor.
  Seconds patience = 0;

  /// With the numbers that make it whole words.
  [[nodiscard]] std::size_t padded_size() const { return size + 2 - (size % 2); }

  static auto fields(auto& m) {
    return std::tie(m.function, m.call, m.description, m.size, m.batches, m.step, m.seed, m.element,
                    m.is_folded, m.has_labels, m.patience);
  }
};

}  // namespace firstk
