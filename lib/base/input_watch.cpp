#include "lib/base/input_watch.h"

#include <utility>

#include "lib/base/watched_file.h"

namespace firstk {
namespace {

thread_local const InputWatch* innermost_watch = nullptr;

}  // namespace

InputWatch::InputWatch() : outer_(std::exchange(innermost_watch, this)) {}

InputWatch::~InputWatch() { innermost_watch = outer_; }

void InputWatch::add(const std::shared_ptr<const WatchedFile>& file) {
  for (const InputWatch* watch = innermost_watch; watch != nullptr; watch = watch->outer_) {
    watch->files_.insert(file);
  }
}

void require_unchanged_inputs() {
  const InputWatch* outermost = innermost_watch;
  if (outermost == nullptr) return;
  while (outermost->outer_ != nullptr) outermost = outermost->outer_;
  for (const auto& file : outermost->files_) file->require_unchanged();
}

}  // namespace firstk
