#include "lib/base/interruption.h"

#include <utility>

namespace firstk {
namespace {

thread_local InterruptionScope* innermost = nullptr;

}  // namespace

InterruptionScope::InterruptionScope(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

InterruptionScope::~InterruptionScope() { innermost = outer_; }

void InterruptionScope::poll() {
  if (innermost != nullptr) innermost->check_();
}

}  // namespace firstk
