#include "master/launch/worker_program.h"

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace firstk {
namespace {

// The library, extension module or program that holds this code. dladdr would give the path as it
// was spelled at the start, which may be relative to a folder that the process has left.
std::filesystem::path own_file() {
  const auto here = reinterpret_cast<std::uintptr_t>(&own_file);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::istringstream(line) >> std::hex >> begin >> dash >> end;
    const std::size_t path = line.find('/');
    if (begin <= here && here < end && path != std::string::npos) return line.substr(path);
  }
  return {};
}

}  // namespace

std::string default_worker_program() {
  const std::filesystem::path folder = own_file().parent_path();
  for (const char* way : {".", FIRSTK_BINDIR_FROM_LIBDIR}) {
    const std::filesystem::path program = (folder / way / "firstk").lexically_normal();
    std::error_code unknown;
    if (!folder.empty() && is_regular_file(program, unknown) &&
        access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  return "firstk";
}

}  // namespace firstk
