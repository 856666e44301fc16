#include "master/jobs/matmul/suspect.h"

#include "lib/base/fail.h"

namespace firstk {

void refuse_unexplained() {
  fail<RunError>(
      "the result failed Freivalds' test, though no single reply is wrong; check this machine's "
      "memory, and run again");
}

void refuse_changed(std::string_view name) {
  fail<InputError>("{} changed while it was in use; start again, and leave it as it is meanwhile",
                   name);
}

}  // namespace firstk
