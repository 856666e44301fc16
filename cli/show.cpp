#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "firstk/model.h"

namespace firstk::cli {

Command show_command() {
  const auto model = std::make_shared<std::string>();
  return {"show",
          "Print a model's coefficients by name",
          "Example:\n  firstk show model.json",
          {{"MODEL", "", model.get(), "What firstk train wrote"}},
          [model] {
            OutputFile output = open_output("");
            output.write(Model::load(*model).summary());
            output.commit();
          }};
}

}  // namespace firstk::cli
