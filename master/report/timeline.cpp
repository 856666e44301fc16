#include "master/report/timeline.h"

#include <fmt/format.h>

#include <cmath>

namespace firstk {

void Timeline::add(const Span& span) {
  if (!enabled_) return;
  if (spans_.size() < capacity) {
    spans_.push_back(span);
  } else {
    ++left_out_;
  }
}

void Timeline::mark(std::string_view name, std::size_t round, Time time,
                    const std::string& arguments) {
  if (enabled_ && spans_.size() < capacity) arguments_[spans_.size()] = "," + arguments;
  add({name, any_worker, round, time, time});
}

// Written as text, because a JSON tree of a million spans would take ten times the memory.
std::string Timeline::to_json(std::size_t workers) const {
  std::string json = fmt::format(
      R"({{"kind":"firstk-trace","format":1,"spans_left_out":{},"displayTimeUnit":"ms",)"
      R"("traceEvents":[)"
      "\n"
      R"({{"ph":"M","pid":1,"tid":1,"name":"process_name","args":{{"name":"firstk"}}}})",
      left_out_);
  const auto track_of = [](WorkerId worker) { return worker == any_worker ? 1 : worker + 2; };
  const auto name_track = [&](WorkerId worker, const std::string& name) {
    json += fmt::format(
        ",\n"
        R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})",
        track_of(worker), name);
  };
  name_track(any_worker, "master");
  for (WorkerId worker = 0; worker < workers; ++worker) {
    name_track(worker, fmt::format("worker {}", worker));
  }
  // Rounding both ends, rather than the duration, keeps neighbouring spans from overlapping.
  const auto microseconds = [&](Time time) { return std::llround((time - origin_) * 1e6); };
  for (const Span& span : spans_) {
    const auto more = arguments_.find(&span - spans_.data());
    const auto start = microseconds(span.start);
    const std::string phase = span.end == span.start ? R"("ph":"i","s":"t")"
                                                     : fmt::format(R"("ph":"X","dur":{})",
                                                                   microseconds(span.end) - start);
    json += fmt::format(
        ",\n"
        R"({{{},"pid":1,"tid":{},"ts":{},"name":"{}","args":{{"round":{}{}}}}})",
        phase, track_of(span.worker), start, span.name, span.round,
        more == arguments_.end() ? "" : more->second);
  }
  return json + "\n]}\n";
}

}  // namespace firstk
