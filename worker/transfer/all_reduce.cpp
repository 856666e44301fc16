#include "worker/transfer/all_reduce.h"

#include <algorithm>
#include <numeric>

#include "lib/matrix/vector_kernels.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

// In doubles.
constexpr std::size_t least_chunk = 1024;
constexpr std::size_t best_chunk = 16384;
// A ring then has 1 MB in flight on each link, which fills 1 GB/s at a latency of 1 ms.
constexpr std::size_t slabs_at_a_time = 8;

}  // namespace

AllReduce::AllReduce(const AllReduceMethod& method, std::vector<std::size_t> group_sizes,
                     std::size_t rank, Send send)
    : method_(method),
      group_sizes_(std::move(group_sizes)),
      rank_(rank),
      send_(std::move(send)),
      slab_length_(best_chunk * std::reduce(group_sizes_.begin(), group_sizes_.end())) {}

void AllReduce::start(Buffer values) {
  ++operation_;
  values_ = std::move(values);
  next_slab_ = 0;
  start_slabs();
}

void AllReduce::on_segment(std::size_t from, Segment segment) {
  arrived_[{segment.operation, segment.slab, from, segment.tag}] = std::move(segment.values);
  const auto slab = running_.find(segment.slab);
  if (segment.operation != operation_ || slab == running_.end()) return;
  if (!advance(slab->first, slab->second)) return;
  running_.erase(slab);
  start_slabs();
}

void AllReduce::start_slabs() {
  while (running_.size() < slabs_at_a_time && next_slab_ * slab_length_ < sum().size()) {
    const std::size_t slab = next_slab_++;
    if (advance(slab, running_[slab])) running_.erase(slab);
  }
}

bool AllReduce::advance(std::size_t slab, Cursor& cursor) {
  const std::size_t first = slab * slab_length_;
  const std::vector<AllReduceStep>& steps = steps_for(std::min(slab_length_, sum().size() - first));
  for (; cursor.step < steps.size(); cursor = {cursor.step + 1}) {
    const AllReduceStep& step = steps[cursor.step];
    if (!cursor.received) {
      for (const Transfer& out : step.sends) {
        send_(out.rank, {operation_, slab, out.tag,
                         values_.bytes().slice((first + out.entries.begin) * sizeof(double),
                                               out.entries.size() * sizeof(double))});
      }
      cursor.received = 0;
    }
    for (std::size_t& next = *cursor.received; next < step.receives.size(); ++next) {
      const Transfer& in = step.receives[next];
      const auto found = arrived_.extract({operation_, slab, in.rank, in.tag});
      if (!found) return false;
      const std::span<const double> theirs = found.mapped().as<double>();
      if (theirs.size() != in.entries.size()) throw WireError("a segment has the wrong size");
      const std::span<double> ours = values_.as<double>().subspan(first + in.entries.begin);
      if (in.adds) {
        add_scaled(1, theirs, ours);
      } else {
        std::ranges::copy(theirs, ours.begin());
      }
    }
  }
  return true;
}

const std::vector<AllReduceStep>& AllReduce::steps_for(std::size_t length) {
  const auto [found, is_new] = steps_by_length_.try_emplace(length);
  if (is_new) found->second = method_.steps({group_sizes_, rank_, length, least_chunk});
  return found->second;
}

}  // namespace firstk
