#include "master/report/link_use.h"

#include <algorithm>

namespace firstk {

Time LinkUse::on_message(WorkerId from, Time now) {
  const auto first_byte = first_bytes_.extract(from);
  if (!first_byte) return now;
  add_transfer(first_byte.mapped(), now);
  return first_byte.mapped();
}

void LinkUse::add_transfer(Time start, Time end) {
  if (start < end) transfers_.emplace_back(start, end);
}

void LinkUse::finish_round(Time start, Time end) {
  std::ranges::sort(transfers_);
  Time counted_until = start;
  for (const auto& [from, to] : transfers_) {
    busy_ += std::max(0.0, std::min(to, end) - std::max(from, counted_until));
    counted_until = std::max(counted_until, to);
  }
  transfers_.clear();
}

}  // namespace firstk
