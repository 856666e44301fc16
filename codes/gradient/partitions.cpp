#include "codes/gradient/partitions.h"

#include <algorithm>
#include <optional>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace firstk {
namespace {

// A worker holds `inside` partitions from its own group's ring, and the rest from the whole ring.
struct Hybrid {
  std::size_t inside = 0;
  std::size_t groups = 1;

  [[nodiscard]] bool legal(std::size_t workers, std::size_t copies) const {
    if (inside > copies || groups == 0 || workers % groups != 0) return false;
    const std::size_t size = workers / groups;
    return copies <= size && size <= std::min((2 * copies) - 1, copies + inside);
  }
};

std::optional<Hybrid> parse_hybrid(std::string_view text) {
  if (!text.starts_with("hybrid:")) return std::nullopt;
  text.remove_prefix(text.find(':') + 1);
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  std::optional<std::size_t> inside;
  std::optional<std::size_t> groups;
  for (const std::string_view part : {text.substr(0, comma), text.substr(comma + 1)}) {
    if (part.starts_with("c1=")) inside = parse_integer<std::size_t>(part.substr(3));
    if (part.starts_with("groups=")) groups = parse_integer<std::size_t>(part.substr(7));
  }
  if (!inside || !groups) return std::nullopt;
  return Hybrid{*inside, *groups};
}

std::string legal_hybrid(std::size_t workers, std::size_t copies) {
  for (std::size_t groups = workers; groups > 0; --groups) {
    for (std::size_t inside = 1; inside <= copies; ++inside) {
      if (Hybrid{inside, groups}.legal(workers, copies)) {
        return fmt::format("hybrid:c1={},groups={}", inside, groups);
      }
    }
  }
  return "cyclic";
}

Hybrid checked_hybrid(std::string_view text, std::size_t workers, std::size_t copies) {
  const std::optional<Hybrid> hybrid = parse_hybrid(text);
  if (!hybrid) {
    fail<InputError>("there is no placement '{}'; give fractional, cyclic, or such as {}", text,
                     "hybrid:c1=1,groups=4");
  }
  if (!hybrid->legal(workers, copies)) {
    fail<InputError>(
        "@placement='{}' is impossible with {} workers and c = {} copies (@tolerate + 1): it needs "
        "c1 <= c, and equal groups of c to min(2c - 1, c + c1) workers; try @placement='{}'",
        text, workers, copies, legal_hybrid(workers, copies));
  }
  return *hybrid;
}

}  // namespace

Partitions::Partitions(std::string_view text, std::size_t workers, std::size_t copies)
    : held_(workers) {
  if (text.empty()) text = workers % copies == 0 ? "fractional" : "cyclic";
  Hybrid shape;
  if (text == "fractional") {
    kind_ = Kind::fractional;
    if (workers % copies != 0) {
      fail<InputError>(
          "@placement='fractional' needs the {} copies (@tolerate + 1) to divide the {} workers; "
          "change one of them, or use @placement='cyclic'",
          copies, workers);
    }
  } else if (text != "cyclic") {
    kind_ = Kind::hybrid;
    shape = checked_hybrid(text, workers, copies);
  }
  const std::size_t size = workers / shape.groups;
  for (std::size_t worker = 0; worker < workers; ++worker) {
    const std::size_t first = kind_ == Kind::fractional ? worker / copies * copies : worker;
    for (std::size_t r = 1; r <= shape.inside; ++r) {
      held_[worker].push_back((worker / size * size) + ((worker + size - r) % size));
    }
    for (std::size_t r = 0; r < copies - shape.inside; ++r) {
      held_[worker].push_back((first + r) % workers);
    }
  }
}

// From each replier, one sweep round the ring takes every worker that still fits.
std::vector<std::size_t> Partitions::largest_disjoint(std::vector<std::size_t> repliers,
                                                      Random& random) const {
  if (copies() == 1) return repliers;
  std::sort(repliers.begin(), repliers.end());
  std::vector<std::size_t> best;
  std::size_t ties = 0;
  std::vector<std::size_t> taken_in(workers(), SIZE_MAX);
  for (std::size_t sweep = 0; sweep < repliers.size(); ++sweep) {
    std::vector<std::size_t> chosen;
    for (std::size_t offset = 0; offset < repliers.size(); ++offset) {
      const std::size_t worker = repliers[(sweep + offset) % repliers.size()];
      const auto taken = [&](std::size_t partition) { return taken_in[partition] == sweep; };
      if (std::any_of(held_[worker].begin(), held_[worker].end(), taken)) continue;
      for (const std::size_t partition : held_[worker]) taken_in[partition] = sweep;
      chosen.push_back(worker);
    }
    if (chosen.size() > best.size()) ties = 0;
    if (chosen.size() >= best.size() && random.below(++ties) == 0) best = std::move(chosen);
  }
  return best;
}

}  // namespace firstk
