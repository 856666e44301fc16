#include "lib/io/common/chunks.h"

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

#include "lib/base/cores.h"
#include "lib/io/common/text_file.h"

namespace firstk {

std::vector<std::string_view> split_into_chunks(std::string_view text,
                                                const RowBoundary& boundary) {
  constexpr std::size_t chunk_bytes = std::size_t{1} << 20U;
  const char* end = text.data() + text.size();
  std::vector<std::string_view> chunks;
  while (!text.empty()) {
    const char* stop = skip_line(text.data() + std::min(chunk_bytes, text.size()), end);
    if (boundary && stop != end) stop = boundary(text.data(), stop);
    chunks.emplace_back(text.data(), stop);
    text = {stop, end};
  }
  return chunks;
}

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  // Indices are taken in order, so all before a failed one have been taken and will finish.
  const auto serve = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  const std::size_t threads = std::min(count, static_cast<std::size_t>(usable_cores()));
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  while (helpers.size() + 1 < threads) {
    try {
      helpers.emplace_back(serve);
    } catch (const std::system_error&) {
      break;  // Fewer threads do the same work.
    }
  }
  serve();
  for (std::thread& helper : helpers) helper.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

std::size_t place_slots(std::span<Slot> slots) {
  std::size_t size = 0;
  for (Slot& slot : slots) {
    slot.first = size;
    size += slot.capacity;
  }
  return size;
}

}  // namespace firstk
