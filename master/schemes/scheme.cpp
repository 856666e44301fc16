#include "master/schemes/scheme.h"

#include <array>
#include <string>

#include "lib/base/fail.h"
#include "master/schemes/speculative.h"
#include "master/schemes/steered.h"

namespace firstk {
namespace {

Placement place_once(const PlacementRequest& request) { return replicated_groups(request, 1); }

Placement place_replicas(const PlacementRequest& request) {
  return replicated_groups(request, request.tolerate + 1);
}

constexpr std::array table{
    Scheme{"steered", "stores redundancy, and computes it only where a worker falls behind",
           Mixing::where_harmless, place_steered, steered_schedule},
    Scheme{"uncoded", "waits for every worker", Mixing::none, place_once},
    Scheme{"replication", "takes the first of S + 1 copies", Mixing::none, place_replicas},
    Scheme{"speculative", "sends a late task again, to an idle worker", Mixing::none, place_once,
           speculative_schedule},
    Scheme{"mds", "decodes from the first N - S workers", Mixing::always, one_symbol_per_worker},
};

}  // namespace

std::span<const Scheme> schemes() { return table; }

const Scheme& find_scheme(std::string_view name) {
  std::string names;
  for (const Scheme& scheme : table) {
    if (scheme.name == name) return scheme;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", scheme.name);
  }
  fail<InputError>("there is no scheme '{}'; choose one of {}", name, names);
}

}  // namespace firstk
