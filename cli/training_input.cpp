#include "cli/training_input.h"

#include "lib/model/classes.h"
#include "master/api/dataset_content.h"

namespace firstk::cli {

TrainingInput::TrainingInput(Session& session, Console& console, const DataArguments& arguments,
                             Reader reader) {
  if (reader == Reader::workers) {
    spread_ = std::make_unique<SpreadInput>(session,
                                            InputFiles{arguments.path, arguments.read_options()});
    return;
  }
  local_ = std::make_unique<Dataset>(Dataset::read(arguments.path, arguments.read_options()));
  log_reading(console, *local_);
}

const Shape& TrainingInput::shape() const {
  return spread_ ? spread_->shape() : content_of(*local_).features->shape();
}

const DataLayout& TrainingInput::layout() const {
  return spread_ ? spread_->layout() : content_of(*local_).layout;
}

std::vector<std::string> TrainingInput::classes(std::optional<Loss> loss) {
  if (!spread_) return encode_labels(content_of(*local_), loss).classes;
  return encode_labels(spread_->summarize_labels(loss).distinct, loss, shape().rows).classes;
}

Trained TrainingInput::train(Session& session, const TrainOptions& options) {
  return spread_ ? firstk::train(session, *spread_, options)
                 : firstk::train(session, content_of(*local_), options);
}

}  // namespace firstk::cli
