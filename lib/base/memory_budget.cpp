#include "lib/base/memory_budget.h"

#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "lib/base/fail.h"

namespace firstk {
namespace {

std::atomic<std::size_t> claimed = 0;

}  // namespace

std::size_t memory_budget() {
  constexpr std::size_t megabyte = 1'000'000;
  // Leaves 200 MB of a 512 MB master for the data on its way to the workers.
  std::uint32_t megabytes = 300;
  const char* setting = std::getenv("FIRSTK_INPUT_MEMORY");
  if (const std::string_view text = setting != nullptr ? setting : ""; !text.empty()) {
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), megabytes);
    if (error != std::errc() || stop != text.end()) {
      fail<InputError>("FIRSTK_INPUT_MEMORY is '{}'; give a whole number of megabytes", text);
    }
  }
  return megabytes * megabyte;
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
