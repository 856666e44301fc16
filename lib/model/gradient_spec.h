#pragma once

#include <optional>
#include <string>

#include "lib/model/curvature_request.h"
#include "lib/model/mini_batch.h"

namespace firstk {

/// Makes a round's units gradients, at the parameters in its operand.
struct GradientSpec {
  static constexpr std::string_view kind = "gradient";

  enum class Form : std::uint8_t {
    combined,   ///< A result is the combination of the unit's chunks.
    folded,     ///< A unit is one chunk, and a result sums a subtree of them: see TreeSum.
    pipelined,  ///< As `combined`, but only one slot is computed anew.
    last = pipelined,
  };

  /// It keeps a user's names apart from those of the built-in losses, which may become more.
  static constexpr std::string_view custom_prefix = "custom ";

  /// The full name of a built-in loss, or that of a user's model after the prefix.
  std::string model;
  Form form = Form::combined;
  MiniBatch batch;
  /// Asks for these sums in place of the gradient.
  std::optional<CurvatureRequest> curvature;
  /// For a cross-validation: the split of each model in the operand. See split_sums.h. A request
  /// for curvature takes one.
  std::vector<std::uint64_t> splits;
  /// Where it is not empty, the model has only these features of sparse rows. They ascend.
  std::vector<std::uint64_t> features;
  /// Whether the worker has room to keep the narrowed rows for further rounds.
  bool keeps_narrowed = false;
  static auto fields(auto& m) {
    return std::tie(m.model, m.form, m.batch.seed, m.batch.step, m.batch.fraction, m.curvature,
                    m.splits, m.features, m.keeps_narrowed);
  }
};

}  // namespace firstk
