#pragma once

#include "cli/data_options.h"
#include "cli/reader.h"
#include "lib/model/classes.h"
#include "master/input/spread_input.h"
#include "master/jobs/train/train.h"

namespace firstk::cli {

/// The data of a fit, whoever has read it.
class TrainingInput {
 public:
  /// Throws InputError.
  TrainingInput(Session& session, Console& console, const DataArguments& arguments, Reader reader,
                LabelRange label_range);

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] const DataLayout& layout() const;
  /// The loss and the classes that a fit would have.
  EncodedLabels encode(std::optional<Loss> loss);
  Trained train(Session& session, const TrainOptions& options);

 private:
  // One of these is null.
  std::unique_ptr<const LabelledData> local_;
  std::unique_ptr<SpreadInput> spread_;
};

}  // namespace firstk::cli
