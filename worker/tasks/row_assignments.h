#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/time.h"
#include "lib/matrix/block.h"
#include "lib/wire/terms.h"

namespace firstk {

/// Who computes which rows of one iteration, as their owner sees it. Each row is either the
/// owner's or in one live assignment, and only the answer to a live assignment counts. So a row
/// counts once, however the messages cross.
class RowAssignments {
 public:
  struct Assignment {
    enum class State : std::uint8_t { offered, begun, closed };

    WorkerId helper = 0;
    RowRange rows;
    State state = State::offered;
    /// When the owner heard that it had been begun.
    Time begun = 0;
  };

  explicit RowAssignments(std::size_t rows = 0) : rows_(rows), own_{0, rows} {}

  /// The owner's next rows, from the front. Empty where it has none left.
  RowRange take(std::size_t most);

  /// Cuts rows from the end of the owner's, but none before `first_held`. Returns the number of
  /// the new assignment.
  std::optional<std::size_t> assign(WorkerId helper, std::size_t most, std::size_t first_held);

  /// These return false for an assignment that is closed, or is not the helper's.
  bool begin(std::size_t number, WorkerId helper, Time now);
  bool complete(std::size_t number, WorkerId helper);

  /// What the helper has begun is no longer worth waiting for.
  void give_up_on(WorkerId helper);

  /// For an owner without rows: closes an assignment that has not been begun, or else one that is
  /// overdue at `per_row`, and makes its rows the owner's again.
  std::optional<std::size_t> take_back(Time now, Seconds per_row);
  [[nodiscard]] Time next_overdue(Seconds per_row) const;

  [[nodiscard]] const Assignment& assignment(std::size_t number) const {
    return assignments_[number];
  }
  /// The part of the rows that the owner has started or given away.
  [[nodiscard]] double progress() const {
    return rows_ == 0 ? 1 : 1 - (static_cast<double>(own_.size()) / static_cast<double>(rows_));
  }
  /// Whether no row is left to take or to wait for.
  [[nodiscard]] bool settled() const { return own_.size() == 0 && live_ == 0; }

 private:
  [[nodiscard]] bool is_live(std::size_t number, WorkerId helper) const;

  std::size_t rows_;
  RowRange own_;
  std::vector<Assignment> assignments_;
  std::size_t live_ = 0;
};

}  // namespace firstk
