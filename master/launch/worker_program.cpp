#include "master/launch/worker_program.h"

#include <unistd.h>

namespace firstk {

std::string default_worker_program() {
  return access(FIRSTK_BUILT_PROGRAM, X_OK) == 0 ? FIRSTK_BUILT_PROGRAM : "firstk";
}

}  // namespace firstk
