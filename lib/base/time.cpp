#include "lib/base/time.h"

#include <chrono>

namespace firstk {

Time steady_time() {
  return std::chrono::duration<Time>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace firstk
