#pragma once

#include "firstk/custom_model.h"
#include "lib/io/labelled_data.h"
#include "master/drivers/function_catalog.h"

namespace firstk::lab {

/// A model in a Python file. This process runs it for the master and for simulated workers.
class ModelFile {
 public:
  /// Runs the file, and tries the model on the data's first row. Throws InputError.
  ModelFile(std::string path, const LabelledData& data);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Every fit has the same start.
  [[nodiscard]] const CustomModel& model() const { return model_; }

  /// Has the session's workers load the file and try it too, so that no run is timed with that.
  void load_on(Session& session, FunctionCatalog& catalog) const;

 private:
  std::string path_;
  DefineFunction definition_;
  CustomModel model_;
  Audit trial_;
};

}  // namespace firstk::lab
