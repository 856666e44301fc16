#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "codes/placement.h"

namespace firstk {

/// Reads or codes one piece of a unit's panel from the input, and may be asked for it again. It
/// fills in only the content.
using PanelMaker = std::function<Panel(const Unit&, std::size_t piece)>;

/// When the panels of spare units are sent. One that a round asks for always goes at once.
enum class Spares : std::uint8_t {
  at_once,
  /// During the rounds, at a part of the speed at which the other panels went.
  in_background,
};

/// Data that lives on the workers: where it belongs, and how much of it has got there. Panels are
/// made only as a worker takes them, so a slow worker holds up nobody and costs little memory.
class PlacedData {
 public:
  PlacedData(DataId id, Placement placement, PanelMaker make_panel, Spares spares, Time now);

  [[nodiscard]] Placement& placement() { return placement_; }
  /// Each worker's seconds per entry in the last round: see Backlog.
  [[nodiscard]] std::vector<double>& rates() { return rates_; }

  /// The worker is a new process, which holds nothing.
  void start_over(WorkerId worker);
  /// The unit is queued in a round, so its panel goes before those that are not.
  void hurry(UnitId unit);

  /// The panel to send next, unless the worker has too much on the way.
  std::optional<Panel> next_panel(WorkerId worker, Time now);
  /// The first round starts, and with it the background.
  void start_background(Time now);
  /// When a panel that was held back may go.
  [[nodiscard]] Time background_due() const { return held_back_ ? background_due_ : never; }
  /// Throws WireError where nothing is on the way.
  void on_stored(WorkerId worker);

  [[nodiscard]] bool touched(WorkerId worker) const { return feeds_[worker].touched; }
  /// Whether the worker has all but what comes in the background.
  [[nodiscard]] bool complete(WorkerId worker) const {
    return feeds_[worker].stored >= pieces_of(worker);
  }
  [[nodiscard]] double fraction_stored() const;

 private:
  struct Feed {
    std::deque<UnitId> urgent;
    std::deque<UnitId> rest;
    std::deque<std::size_t> sizes_on_the_way;
    std::size_t bytes_on_the_way = 0;
    std::size_t stored = 0;
    bool touched = false;
  };

  [[nodiscard]] bool in_background(UnitId unit) const {
    return spares_ == Spares::in_background && placement_.units[unit].spare;
  }
  [[nodiscard]] std::size_t pieces_of(WorkerId worker) const;
  [[nodiscard]] bool sent(UnitId unit) const {
    return pieces_sent_[unit] == placement_.units[unit].pieces;
  }

  DataId id_;
  Placement placement_;
  PanelMaker make_panel_;
  std::vector<double> rates_;
  std::vector<Feed> feeds_;
  std::vector<std::size_t> pieces_sent_;
  Spares spares_;
  Time start_;
  double bytes_sent_ = 0;
  Seconds background_per_byte_ = 0;
  Time background_due_ = never;
  bool held_back_ = false;
};

}  // namespace firstk
