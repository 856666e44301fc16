#pragma once

#include <any>
#include <memory>
#include <unordered_map>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// The panels that a worker holds.
class ShareStore {
 public:
  struct Held {
    std::vector<Panel> pieces;
    Time arrival = 0;
    /// What the unit's work keeps from one round to the next.
    std::any state;

    template <class State>
    State& kept() {
      auto* found = std::any_cast<State>(&state);
      return found != nullptr ? *found : state.emplace<State>();
    }
  };

  void add(Panel piece, Time now) {
    std::shared_ptr<Held>& held = shares_[piece.data][piece.unit];
    if (!held) held = std::make_shared<Held>();
    held->pieces.push_back(std::move(piece));
    held->arrival = now;
  }

  void drop(DataId data) { shares_.erase(data); }

  /// Null until all pieces of the unit's panel have arrived.
  [[nodiscard]] std::shared_ptr<Held> find(DataId data, UnitId unit) const {
    const auto share = shares_.find(data);
    if (share == shares_.end()) return nullptr;
    const auto found = share->second.find(unit);
    if (found == share->second.end()) return nullptr;
    const std::vector<Panel>& pieces = found->second->pieces;
    return pieces.size() >= pieces[0].pieces ? found->second : nullptr;
  }

 private:
  std::unordered_map<DataId, std::unordered_map<UnitId, std::shared_ptr<Held>>> shares_;
};

}  // namespace firstk
