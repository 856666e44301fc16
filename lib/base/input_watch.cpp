#include "lib/base/input_watch.h"

#include <algorithm>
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

const InputWatch::Files& InputWatch::all_files() {
  static const Files none;
  const InputWatch* outermost = innermost_watch;
  if (outermost == nullptr) return none;
  while (outermost->outer_ != nullptr) outermost = outermost->outer_;
  return outermost->files_;
}

void require_unchanged_inputs() {
  for (const auto& file : InputWatch::all_files()) file->require_unchanged();
}

bool has_mapped_inputs() {
  return std::ranges::any_of(InputWatch::all_files(), &WatchedFile::is_watched);
}

}  // namespace firstk
