#include "codes/collective/allreduce.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "firstk/error.h"
#include "lib/base/fail.h"

namespace firstk {
namespace {

using Steps = std::vector<AllReduceStep>;

/// Ranks in a circle, and our place among them.
struct Ring {
  std::vector<std::size_t> ranks;
  std::size_t place = 0;

  [[nodiscard]] std::size_t size() const { return ranks.size(); }
  [[nodiscard]] std::size_t next() const { return ranks[(place + 1) % size()]; }
  [[nodiscard]] std::size_t previous() const { return ranks[(place + size() - 1) % size()]; }
};

Ring consecutive(std::size_t first, std::size_t count, std::size_t rank) {
  Ring ring{std::vector<std::size_t>(count), rank - first};
  std::iota(ring.ranks.begin(), ring.ranks.end(), first);
  return ring;
}

/// Writes one rank's steps, phase by phase. All ranks of a ring go through the same phases.
class Script {
 public:
  Script(std::size_t least_chunk, std::uint64_t first_phase)
      : least_chunk_(least_chunk), phase_(first_phase) {}

  /// Returns the entries whose sum this rank then holds.
  RowRange reduce_scatter(const Ring& ring, RowRange entries) {
    circulate(ring, entries, ring.place, true);
    return chunk(ring, entries, ring.place + 1);
  }

  void all_gather(const Ring& ring, RowRange entries) {
    circulate(ring, entries, ring.place + 1, false);
  }

  void all_reduce(const Ring& ring, RowRange entries) {
    reduce_scatter(ring, entries);
    all_gather(ring, entries);
  }

  void torus(const Ring& first, const Ring& second, RowRange entries) {
    all_reduce(second, reduce_scatter(first, entries));
    all_gather(first, entries);
  }

  /// After reduce_scatter. Only the leader needs the whole sum, which saves going round again.
  void gather_at_leader(const Ring& group, RowRange entries) {
    ++phase_;
    AllReduceStep& step = steps.emplace_back();
    if (group.place > 0) add(step.sends, group.ranks[0], 0, chunk(group, entries, group.place + 1));
    for (std::size_t place = 1; group.place == 0 && place < group.size(); ++place) {
      add(step.receives, group.ranks[place], 0, chunk(group, entries, place + 1));
    }
  }

  /// Along a binomial tree.
  void broadcast(const Ring& group, RowRange entries) {
    ++phase_;
    for (std::size_t informed = 1; informed < group.size(); informed *= 2) {
      AllReduceStep& step = steps.emplace_back();
      if (group.place < informed && group.place + informed < group.size()) {
        add(step.sends, group.ranks[group.place + informed], informed, entries);
      } else if (group.place >= informed && group.place < 2 * informed) {
        add(step.receives, group.ranks[group.place - informed], informed, entries);
      }
    }
  }

  Steps steps;

 private:
  [[nodiscard]] RowRange chunk(const Ring& ring, RowRange entries, std::size_t index) const {
    const std::size_t parts =
        std::clamp<std::size_t>(entries.size() / least_chunk_, 1, ring.size());
    const auto edge = [&](std::size_t part) {
      return entries.begin + (entries.size() * std::min(part, parts) / parts);
    };
    return {edge(index % ring.size()), edge((index % ring.size()) + 1)};
  }

  void circulate(const Ring& ring, RowRange entries, std::size_t first_chunk, bool adds) {
    ++phase_;
    for (std::size_t index = 0; index + 1 < ring.size(); ++index) {
      const std::size_t sent = first_chunk + ring.size() - index;
      AllReduceStep& step = steps.emplace_back();
      add(step.sends, ring.next(), index, chunk(ring, entries, sent), adds);
      add(step.receives, ring.previous(), index, chunk(ring, entries, sent - 1), adds);
    }
  }

  void add(std::vector<Transfer>& transfers, std::size_t rank, std::size_t step, RowRange entries,
           bool adds = false) const {
    if (entries.size() > 0) transfers.push_back({rank, (phase_ << 32U) | step, entries, adds});
  }

  std::size_t least_chunk_;
  std::uint64_t phase_;
};

/// As square as the count allows; a prime gives one row.
std::size_t grid_height(std::size_t leaders) {
  auto height = static_cast<std::size_t>(std::sqrt(leaders));
  while (leaders % height != 0) --height;
  return height;
}

std::size_t group_size_of_fewest_steps(std::size_t ranks) {
  const auto steps = [&](std::size_t size) {
    const std::size_t leaders = (ranks + size - 1) / size;
    const std::size_t height = grid_height(leaders);
    const std::size_t in_group = size == 1 ? 0 : size + std::bit_width(size - 1);
    return in_group + (2 * (height + (leaders / height) - 2));
  };
  std::size_t best = 1;
  for (std::size_t size = 2; size <= ranks; ++size) {
    if (steps(size) < steps(best)) best = size;
  }
  return best;
}

/// A rank's group, and for a leader its row and column in the grid of leaders.
struct Position {
  explicit Position(const AllReduceRequest& request) {
    std::vector<std::size_t> leaders(request.group_sizes.size());
    std::exclusive_scan(request.group_sizes.begin(), request.group_sizes.end(), leaders.begin(),
                        std::size_t{0});
    const auto own = static_cast<std::size_t>(std::ranges::upper_bound(leaders, request.rank) -
                                              leaders.begin() - 1);
    group = consecutive(leaders[own], request.group_sizes[own], request.rank);
    const std::size_t height = grid_height(leaders.size());
    const std::size_t width = leaders.size() / height;
    row.place = own % width;
    column.place = own / width;
    for (std::size_t j = 0; j < width; ++j) row.ranks.push_back(leaders[own - row.place + j]);
    for (std::size_t i = 0; i < height; ++i)
      column.ranks.push_back(leaders[(i * width) + row.place]);
  }

  Ring group;
  Ring row;
  Ring column;
};

Steps ring_steps(const AllReduceRequest& request) {
  const std::size_t ranks = std::reduce(request.group_sizes.begin(), request.group_sizes.end());
  Script script(request.least_chunk, 0);
  script.all_reduce(consecutive(0, ranks, request.rank), {0, request.length});
  return std::move(script.steps);
}

/// The entries before `split` go along the leaders' rows first, and the others along their columns.
Steps hierarchical_steps(const AllReduceRequest& request, std::size_t split) {
  const Position position(request);
  const RowRange all{0, request.length};
  Script script(request.least_chunk, 0);
  script.reduce_scatter(position.group, all);
  script.gather_at_leader(position.group, all);
  if (position.group.place == 0) {
    Script rows_first(request.least_chunk, 10);
    Script columns_first(request.least_chunk, 20);
    rows_first.torus(position.row, position.column, {0, split});
    columns_first.torus(position.column, position.row, {split, request.length});
    for (std::size_t index = 0; index < rows_first.steps.size(); ++index) {
      AllReduceStep& both = script.steps.emplace_back(std::move(rows_first.steps[index]));
      const AllReduceStep& other = columns_first.steps[index];
      both.sends.insert(both.sends.end(), other.sends.begin(), other.sends.end());
      both.receives.insert(both.receives.end(), other.receives.begin(), other.receives.end());
    }
  }
  script.broadcast(position.group, all);
  return std::move(script.steps);
}

Steps hra_steps(const AllReduceRequest& request) {
  const bool worth_halving = request.length >= 2 * request.least_chunk;
  return hierarchical_steps(request, worth_halving ? request.length / 2 : request.length);
}

Steps tha_steps(const AllReduceRequest& request) {
  return hierarchical_steps(request, request.length);
}

constexpr std::array table{AllReduceMethod{"ring", ring_steps},
                           AllReduceMethod{"2d-hra", hra_steps, true},
                           AllReduceMethod{"2d-tha", tha_steps, true}};

}  // namespace

std::span<const AllReduceMethod> allreduce_methods() { return table; }

const AllReduceMethod& find_allreduce(std::string_view name) {
  std::string names;
  for (const AllReduceMethod& method : table) {
    if (method.name == name) return method;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", method.name);
  }
  fail<InputError>("there is no all-reduce '{}'; choose one of {}", name, names);
}

std::vector<std::size_t> form_groups(std::span<const std::string> hosts, std::size_t size) {
  if (size == 0 && !hosts.empty() && hosts.front() == hosts.back()) {
    size = group_size_of_fewest_steps(hosts.size());
  }
  std::vector<std::size_t> sizes;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
    if (rank == 0 || (size > 0 ? sizes.back() == size : hosts[rank] != hosts[rank - 1])) {
      sizes.push_back(0);
    }
    ++sizes.back();
  }
  return sizes;
}

}  // namespace firstk
