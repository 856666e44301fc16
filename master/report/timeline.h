#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// What the master and each worker did when, for Perfetto.
class Timeline {
 public:
  static constexpr std::size_t capacity = 1'000'000;

  struct Span {
    /// A string literal.
    std::string_view name;
    /// any_worker stands for the master.
    WorkerId worker = any_worker;
    std::size_t round = 0;
    Time start = 0;
    /// Equal to `start` for an event.
    Time end = 0;
  };

  /// A timeline that is not enabled keeps nothing.
  Timeline(bool enabled, Time origin) : enabled_(enabled), origin_(origin) {}

  void add(const Span& span);
  /// An event on the master's track. `arguments` are further members of a JSON object.
  void mark(std::string_view name, std::size_t round, Time time, const std::string& arguments);

  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  /// In Chrome's trace event format.
  [[nodiscard]] std::string to_json(std::size_t workers) const;

 private:
  bool enabled_;
  Time origin_;
  std::vector<Span> spans_;
  /// By the index of their span.
  std::map<std::size_t, std::string> arguments_;
  std::size_t left_out_ = 0;
};

}  // namespace firstk
