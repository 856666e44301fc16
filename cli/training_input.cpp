#include "cli/training_input.h"

#include "lib/base/input_watch.h"

namespace firstk::cli {

TrainingInput::TrainingInput(Session& session, Console& console, const DataArguments& arguments,
                             Reader reader, LabelRange label_range) {
  if (reader == Reader::workers) {
    spread_ = std::make_unique<SpreadInput>(
        session,
        InputFiles{arguments.path, arguments.read_options(), InputUse::training, label_range});
    return;
  }
  local_ = std::make_unique<LabelledData>(with_unchanged_inputs(
      [&] { return read_training_data(arguments.path, arguments.read_options(), label_range); }));
  log_reading(console, *local_);
}

const Shape& TrainingInput::shape() const {
  return spread_ ? spread_->shape() : local_->features->shape();
}

const DataLayout& TrainingInput::layout() const {
  return spread_ ? spread_->layout() : local_->layout;
}

EncodedLabels TrainingInput::encode(std::optional<Loss> loss) {
  if (!spread_) return encode_labels(*local_, loss);
  return encode_labels(spread_->summarize_labels(loss).distinct, loss, shape().rows);
}

Trained TrainingInput::train(Session& session, const TrainOptions& options) {
  return spread_ ? firstk::train(session, *spread_, options)
                 : firstk::train(session, *local_, options);
}

}  // namespace firstk::cli
