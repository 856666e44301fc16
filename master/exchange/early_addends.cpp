#include "master/exchange/early_addends.h"

#include <algorithm>

namespace firstk {
namespace {

/// A tree that has only the shape of their sum.
TreeSum shape_of(const std::vector<Addend>& addends) {
  TreeSum tree;
  for (const Addend& addend : addends) tree.add(addend.first, {addend.span, {}});
  return tree;
}

bool is_among(const std::vector<Addend>& addends, const Addend& wanted) {
  return std::ranges::any_of(addends, [&](const Addend& addend) {
    return addend.unit == wanted.unit && addend.span == wanted.span;
  });
}

/// Whether a worker that has not yet been heard may well be frozen.
bool is_silence_suspect(const RoundState& state, Time now) {
  bool has_anyone_finished = false;
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker)
    has_anyone_finished |= state.backlog(worker).awake() && state.backlog(worker).empty();
  return has_anyone_finished && now > state.start() + (state.cost_of_help() / 2);
}

}  // namespace

SumPlan::SumPlan(Master& master, std::vector<WorkerId> slab_owners, const SumDecoder& decoder,
                 double scale)
    : number(master.new_number()),
      owners(std::move(slab_owners)),
      bytes(scale * static_cast<double>(decoder.bytes())),
      cut(master.router().cut(decoder.bytes() / sizeof(double), bytes, owners.size())) {
  cut.element = decoder.element();
  cut.shortens = cut.shortens && cut.element == Element::float32;
}

std::size_t vectors_in(const std::vector<Addend>& addends) {
  return shape_of(addends).nodes().size();
}

EarlyAddends::EarlyAddends(Master& master, std::vector<WorkerId> owners, const SumDecoder& decoder,
                           double scale)
    : master_(master), owners_(std::move(owners)), decoder_(decoder), scale_(scale) {
  master_.attach(*this);
}

Time EarlyAddends::on_time(Time now) {
  const RoundState* state = master_.rounds().state();
  if (state == nullptr) return never;
  // What has gone to an owner that has since left the round is sent anew, under another plan.
  if (plan_ &&
      !std::ranges::all_of(plan_->owners, std::bind_front(&EarlyAddends::is_keeper, this))) {
    plan_.reset();
    sent_.clear();
    seen_.clear();
  }
  for (WorkerId worker = 0; worker < state->placement().workers(); ++worker) {
    const Backlog& backlog = state->backlog(worker);
    if (backlog.empty() || !backlog.awake() || !is_keeper(worker)) continue;
    const std::tuple latest(backlog.silent_since(), backlog.items().back().unit,
                            backlog.items().size());
    if (std::exchange(seen_[worker], latest) == latest) continue;
    std::vector<Addend> ready = ready_addends(worker, *state);
    if (!ready.empty()) send(worker, std::move(ready), *state, now);
  }
  return never;
}

// An addend is ready unless the worker will add it to a result that is yet to come.
std::vector<Addend> EarlyAddends::ready_addends(WorkerId worker, const RoundState& state) const {
  std::vector<Addend> unsent = decoder_.kept_by(worker);
  if (const auto sent = sent_.find(worker); sent != sent_.end())
    std::erase_if(unsent, std::bind_front(is_among, std::cref(sent->second)));
  TreeSum tree = shape_of(unsent);
  std::set<std::size_t> queued;
  for (const Backlog::Item& item : state.backlog(worker).items())
    tree.add(*queued.insert(state.placement().units[item.unit].stripe).first, {});
  std::erase_if(unsent, [&](const Addend& addend) {
    const auto& [first, node] = *std::prev(tree.nodes().upper_bound(addend.first));
    return queued.lower_bound(first) != queued.lower_bound(first + node.span);
  });
  return unsent;
}

void EarlyAddends::send(WorkerId worker, std::vector<Addend> addends, const RoundState& state,
                        Time now) {
  if (!plan_) {
    const bool is_strict = is_silence_suspect(state, now);
    std::vector<WorkerId> owners = owners_;
    std::erase_if(owners, [&](WorkerId owner) {
      return !is_keeper(owner) || (is_strict && !state.backlog(owner).awake());
    });
    if (4 * owners.size() < 3 * owners_.size()) return;
    plan_.emplace(master_, std::move(owners), decoder_, scale_);
  }
  master_.router().note_sending(worker, static_cast<double>(vectors_in(addends)) * plan_->bytes,
                                now);
  sent_[worker].insert(sent_[worker].end(), addends.begin(), addends.end());
  master_.members().send(worker,
                         SumOrder{.number = plan_->number,
                                  .cut = plan_->cut,
                                  .owners = plan_->owners,
                                  .addends = std::move(addends),
                                  .is_early = true},
                         {});
}

std::optional<SumPlan> EarlyAddends::resume(SumDecoder::Parts& parts,
                                            const std::vector<WorkerId>& owners) {
  const auto may_own = [&](WorkerId owner) { return std::ranges::count(owners, owner) > 0; };
  if (!plan_ || !std::ranges::all_of(plan_->owners, may_own)) return std::nullopt;
  for (const auto& [worker, addends] : sent_) {
    const auto kept = parts.kept.find(worker);
    if (kept == parts.kept.end() ||
        !std::ranges::all_of(addends, std::bind_front(is_among, std::cref(kept->second))))
      return std::nullopt;
  }
  for (const auto& [worker, addends] : sent_)
    std::erase_if(parts.kept[worker], std::bind_front(is_among, std::cref(addends)));
  return plan_;
}

}  // namespace firstk
