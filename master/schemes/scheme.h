#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "codes/layouts.h"
#include "master/round/schedule.h"

namespace firstk {

/// Whether a scheme combines rows into parity, which makes them dense and adds rounding errors.
enum class Mixing : std::uint8_t { none, where_harmless, always };

/// A way to multiply in rounds: a placement, and perhaps a schedule.
struct Scheme {
  std::string_view name;
  std::string_view summary;
  Mixing mixing = Mixing::none;
  Placement (*place)(const PlacementRequest&) = nullptr;
  /// Makes the schedule of one round. Null where the units that start with the round are all.
  std::unique_ptr<Schedule> (*schedule)(std::size_t tolerate) = nullptr;
};

/// The one table of schemes.
std::span<const Scheme> schemes();

/// Throws InputError.
const Scheme& find_scheme(std::string_view name);

}  // namespace firstk
