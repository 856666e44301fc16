#include "lib/base/memory_budget.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace firstk {
namespace {

std::atomic<std::size_t> claimed = 0;

}  // namespace

std::size_t memory_budget() {
  constexpr std::size_t megabyte = 1'000'000;
  // Leaves 200 MB of a 512 MB master for the data on its way to the workers.
  constexpr std::size_t usual = 300 * megabyte;
  const char* setting = std::getenv("FIRSTK_INPUT_MEMORY");
  if (setting == nullptr || *setting == '\0') return usual;
  if (const auto megabytes = parse_strictly<std::uint32_t>(setting)) return *megabytes * megabyte;
  fail<InputError>("FIRSTK_INPUT_MEMORY is '{}'; give a whole number of megabytes", setting);
}

MemoryClaim::~MemoryClaim() { claimed -= bytes_; }

bool MemoryClaim::grow(std::size_t bytes) {
  const std::size_t budget = memory_budget();
  std::size_t before = claimed;
  do {
    if (bytes > budget || before > budget - bytes) return false;
  } while (!claimed.compare_exchange_weak(before, before + bytes));
  bytes_ += bytes;
  return true;
}

}  // namespace firstk
