#pragma once

#include <sys/types.h>

namespace firstk {

/// What execvpe takes, and the files of the standard streams. Null shares our standard error.
struct SpawnRequest {
  char* const* argv = nullptr;
  char* const* envp = nullptr;
  const char* input_path = nullptr;
  const char* output_path = nullptr;
  const char* error_path = nullptr;
  int orphan_signal = 0;
};

/// Starts a program in a process group of its own, with default signals and no other descriptors.
/// Like posix_spawn it copies none of our memory. Unlike it, it has the kernel send `orphan_signal`
/// when the calling thread ends, and is not held up by a child that is stopped before its exec.
/// Throws std::system_error.
pid_t spawn(const SpawnRequest& request);

}  // namespace firstk
