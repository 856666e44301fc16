#pragma once

#include <string>

#include "lib/base/descriptor.h"

namespace firstk {

/// Keeps other jobs out of a checkpoint's folder, until it is destroyed or its process ends.
class FolderLock {
 public:
  /// Makes the folder where there is none. Throws InputError, also where another job has it.
  explicit FolderLock(const std::string& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  Descriptor file_;
};

}  // namespace firstk
