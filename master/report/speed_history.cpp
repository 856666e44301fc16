#include "master/report/speed_history.h"

#include <algorithm>

namespace firstk {

std::size_t SpeedHistory::stride_for(std::size_t rounds) {
  std::size_t stride = 1;
  while (rounds > stride * capacity) stride *= 2;
  return stride;
}

void SpeedHistory::add(std::size_t round, double flops, Seconds busy) {
  extend_to(round + 1);
  for (Bucket* bucket : {&buckets_[round / stride_], &total_}) {
    bucket->flops += flops;
    bucket->busy += busy;
  }
}

std::vector<double> SpeedHistory::values(std::size_t rounds) const {
  SpeedHistory whole = *this;
  whole.extend_to(rounds);
  std::vector<double> speeds;
  speeds.reserve(whole.buckets_.size());
  for (const Bucket& bucket : whole.buckets_) {
    speeds.push_back(bucket.busy > 0 ? bucket.gflops() : gflops());
  }
  return speeds;
}

void SpeedHistory::extend_to(std::size_t rounds) {
  for (; stride_ < stride_for(rounds); stride_ *= 2) {
    std::vector<Bucket> merged((buckets_.size() + 1) / 2);
    for (std::size_t index = 0; index < buckets_.size(); ++index) {
      merged[index / 2].flops += buckets_[index].flops;
      merged[index / 2].busy += buckets_[index].busy;
    }
    buckets_ = std::move(merged);
  }
  buckets_.resize(std::max(buckets_.size(), (rounds + stride_ - 1) / stride_));
}

}  // namespace firstk
