#pragma once

#include <unordered_map>

#include "lib/wire/messages.h"

namespace firstk {

/// The panels that a worker holds.
class ShareStore {
 public:
  struct Held {
    Panel panel;
    Time arrival = 0;
  };

  void add(Panel panel, Time now) {
    Held& held = shares_[panel.data][panel.unit];
    held = {std::move(panel), now};
  }

  void drop(DataId data) { shares_.erase(data); }

  /// Null where the panel has not arrived.
  [[nodiscard]] const Held* find(DataId data, UnitId unit) const {
    const auto share = shares_.find(data);
    if (share == shares_.end()) return nullptr;
    const auto held = share->second.find(unit);
    return held == share->second.end() ? nullptr : &held->second;
  }

 private:
  std::unordered_map<DataId, std::unordered_map<UnitId, Held>> shares_;
};

}  // namespace firstk
