#include "bench/lab/model_file.h"

#include "lib/base/fail.h"
#include "lib/io/supplier/supplier.h"
#include "lib/matrix/convert.h"
#include "lib/model/classes.h"
#include "lib/model/gradient_spec.h"
#include "lib/model/row_function.h"
#include "lib/wire/packing.h"
#include "master/jobs/train/audit_poll.h"
#include "worker/python/python_model.h"

namespace firstk::lab {

ModelFile::ModelFile(std::string path, const LabelledData& data)
    : path_(std::move(path)), definition_(read_python_model(path_)) {
  if (python_interpreter().empty()) {
    fail<InputError>(
        "@model needs the Python package; run the firstk command that pip install firstk gives, or "
        "set {} to a Python that has it",
        python_variable);
  }
  const double label = encode_labels(data, Loss::custom).values[0];
  trial_.rows = {to_element(data.features->read({0, 1}), Element::float64),
                 Bytes::adopt(std::vector{label})};
  if (!data.weights.empty()) trial_.rows.weights = Bytes::adopt(std::vector{1.0});
  const auto runner = std::make_shared<FunctionRunner>(true);
  runner->define(definition_);
  model_ = python_model(runner);
  try {
    std::vector<double> start = model_.start(data.features->shape().cols);
    model_.start = [start](std::size_t /*features*/) { return start; };
    std::vector<double> gradient(start.size());
    custom_function(model_)->add_gradient(trial_.rows, start, gradient);
    trial_.sums = {{pack(GradientSpec{std::string(GradientSpec::custom_prefix) + model_.name}),
                    dense_block(1, start.size(), start)}};
  } catch (const RunError& error) {
    fail<InputError>("{}: {}", path_, error.what());
  }
}

void ModelFile::load_on(Session& session, FunctionCatalog& catalog) const {
  catalog.define(definition_);
  std::set<WorkerId> workers;
  for (WorkerId worker = 0; worker < session.settings().workers; ++worker) workers.insert(worker);
  poll_workers(session, workers, trial_, session.settings().timeout, 0);
}

}  // namespace firstk::lab
