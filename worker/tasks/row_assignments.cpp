#include "worker/tasks/row_assignments.h"

#include <algorithm>

namespace firstk {
namespace {

using AssignmentState = RowAssignments::Assignment::State;

Time due(const RowAssignments::Assignment& assignment, Seconds per_row) {
  constexpr Seconds for_the_messages = 0.002;
  if (assignment.state == AssignmentState::closed) return never;
  if (assignment.state == AssignmentState::offered) return -never;
  return assignment.begun + for_the_messages +
         (2 * per_row * static_cast<double>(assignment.rows.size()));
}

}  // namespace

RowRange RowAssignments::take(std::size_t most) {
  const RowRange taken{own_.begin, own_.begin + std::min(most, own_.size())};
  own_.begin = taken.end;
  return taken;
}

std::optional<std::size_t> RowAssignments::assign(WorkerId helper, std::size_t most,
                                                  std::size_t first_held) {
  const std::size_t begin = std::max(first_held, own_.end - std::min(most, own_.size()));
  if (begin >= own_.end) return std::nullopt;
  assignments_.push_back({helper, {begin, own_.end}});
  own_.end = begin;
  ++live_;
  return assignments_.size() - 1;
}

bool RowAssignments::begin(std::size_t number, WorkerId helper, Time now) {
  if (!is_live(number, helper) || assignments_[number].state != AssignmentState::offered)
    return false;
  assignments_[number].state = AssignmentState::begun;
  assignments_[number].begun = now;
  return true;
}

bool RowAssignments::complete(std::size_t number, WorkerId helper) {
  if (!is_live(number, helper)) return false;
  assignments_[number].state = AssignmentState::closed;
  --live_;
  return true;
}

void RowAssignments::give_up_on(WorkerId helper) {
  for (Assignment& assignment : assignments_) {
    if (assignment.helper == helper) assignment.begun = -never;
  }
}

std::optional<std::size_t> RowAssignments::take_back(Time now, Seconds per_row) {
  // The latest is the least likely to be begun before the cancel arrives.
  for (std::size_t number = assignments_.size(); own_.size() == 0 && number-- > 0;) {
    if (now < due(assignments_[number], per_row)) continue;
    complete(number, assignments_[number].helper);
    own_ = assignments_[number].rows;
    return number;
  }
  return std::nullopt;
}

Time RowAssignments::next_overdue(Seconds per_row) const {
  Time next = never;
  for (const Assignment& assignment : assignments_) next = std::min(next, due(assignment, per_row));
  return next;
}

bool RowAssignments::is_live(std::size_t number, WorkerId helper) const {
  return number < assignments_.size() && assignments_[number].helper == helper &&
         assignments_[number].state != AssignmentState::closed;
}

}  // namespace firstk
