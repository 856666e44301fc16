#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "tests/fuzz/targets.h"

// What libFuzzer calls in the program that scripts/fuzz builds. FIRSTK_FUZZ_TARGET picks the
// target, and without it the program writes each target's seeds to corpus/TARGET.

namespace firstk::test {
namespace {

FuzzTarget chosen;

void write_seeds(const FuzzTarget& target) {
  const auto folder = std::filesystem::path("corpus") / target.name;
  std::filesystem::create_directories(folder);
  int number = 0;
  for (const RawBytes& seed : target.seeds()) {
    std::ofstream(folder / ("seed-" + std::to_string(number++)), std::ios::binary)
        .write(reinterpret_cast<const char*>(seed.data()), std::ssize(seed));
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("FIRSTK_FUZZ_TARGET");
  if (name == nullptr) {
    for (const FuzzTarget& target : fuzz_targets()) write_seeds(target);
    std::exit(0);
  }
  for (const FuzzTarget& target : fuzz_targets()) {
    if (target.name == name) chosen = target;
  }
  if (chosen.run != nullptr) return 0;
  std::fprintf(stderr, "there is no target '%s'; see tests/fuzz/targets.cpp\n", name);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen.run(std::as_bytes(std::span(data, size)));
  return 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace firstk::test
