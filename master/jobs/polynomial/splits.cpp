#include "master/jobs/polynomial/splits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "codes/polynomial/split.h"
#include "lib/base/fail.h"

namespace firstk {
namespace {

using Family = PolynomialCode::Family;

constexpr std::size_t most_gf256_workers = 255;
// Beyond this, some sets of Chebyshev points are too ill-conditioned to decode from.
constexpr std::size_t most_chebyshev_workers = 16;

// The splits with a threshold up to `most`, for which `allowed` holds.
std::vector<Split> splits_within(std::size_t most, const std::function<bool(Split)>& allowed) {
  std::vector<Split> splits;
  const auto fits = [&](Split split) { return threshold_of(split) <= static_cast<double>(most); };
  for (int p = 1; fits({1, 1, p}); ++p) {
    for (int n = 1; fits({1, n, p}); ++n) {
      for (int m = 1; fits({m, n, p}); ++m) {
        if (allowed({m, n, p})) splits.push_back({m, n, p});
      }
    }
  }
  return splits;
}

bool divides(Split coarse, Split fine) {
  return fine.m % coarse.m == 0 && fine.n % coarse.n == 0 && fine.p % coarse.p == 0;
}

bool fits_scheme(const Scheme& scheme, Split split) {
  const auto cuts = [&](char direction) {
    return scheme.products.splits.find(direction) != std::string_view::npos;
  };
  return (split.m == 1 || cuts('m')) && (split.n == 1 || cuts('n')) && (split.p == 1 || cuts('p'));
}

void require_positive(std::string_view option, Split split) {
  if (std::min({split.m, split.n, split.p}) >= 1) return;
  fail<InputError>("{} is {}, and its numbers must be at least 1", option, split.text());
}

Split nearest(const std::vector<Split>& splits, Split wanted) {
  const auto distance = [&](Split split) {
    const auto apart = [](double a, double b) { return std::abs(std::log(a / b)); };
    return apart(split.m, wanted.m) + apart(split.n, wanted.n) + apart(split.p, wanted.p);
  };
  return *std::min_element(splits.begin(), splits.end(),
                           [&](Split a, Split b) { return distance(a) < distance(b); });
}

std::string why_not_p(Family family) {
  if (family == Family::monomial) return "in GF(2^8), p can have no factor of 3, 5 or 17";
  return phrase(
      "with over {} workers, a code gets p-steps only if its first split or @reencode has one",
      most_chebyshev_workers);
}

void require_first(const ProductMethod& method, const Settings& settings, Family family,
                   const std::vector<Split>& allowed) {
  const Split split = *method.split;
  if (std::find(allowed.begin(), allowed.end(), split) != allowed.end()) return;
  std::string cause = phrase("it needs {} replies, and @workers={} with @tolerate={} leaves {}",
                             threshold_of(split), settings.workers, settings.tolerate,
                             settings.workers - settings.tolerate);
  if (!PolynomialCode::allows_p(family, split.p)) cause = why_not_p(family);
  if (!fits_scheme(*method.scheme, split)) {
    cause = phrase("@scheme='{}' cuts only by {} (entangled cuts by all)", method.scheme->name,
                   fmt::join(method.scheme->products.splits, " and "));
  }
  fail<InputError>("@split={} is impossible: {}; the nearest that works is {}", split.text(), cause,
                   nearest(allowed, split).text());
}

// The least work for a worker, and then the fewest bytes.
Split finest(const std::vector<Split>& splits, const Shape& a, const Shape& b) {
  const auto cost = [&](Split split) {
    const auto part = [](std::size_t size, int parts) {
      return std::ceil(static_cast<double>(size) / parts);
    };
    const double rows = part(a.rows, split.m);
    const double inner = part(a.cols, split.p);
    const double cols = part(b.cols, split.n);
    // Cutting a dimension into more parts than it has entries gains nothing.
    const auto useful = [](std::size_t size, int parts) { return std::min<double>(size, parts); };
    const double blocks =
        useful(a.rows, split.m) * useful(b.cols, split.n) * useful(a.cols, split.p);
    return std::tuple(-blocks, (rows * inner) + (inner * cols) + (rows * cols),
                      threshold_of(split));
  };
  return *std::min_element(splits.begin(), splits.end(),
                           [&](Split x, Split y) { return cost(x) < cost(y); });
}

Split default_split(const ProductMethod& method, std::size_t workers, std::vector<Split> allowed,
                    const Shape& a, const Shape& b) {
  const auto prefer = [&](auto wanted) {
    if (std::any_of(allowed.begin(), allowed.end(), wanted)) {
      std::erase_if(allowed, std::not_fn(wanted));
    }
  };
  // Re-encoding only goes finer, so it needs a first split that leaves room.
  if (method.reencode) {
    prefer([&](Split split) { return divides(split, *method.reencode); });
    prefer([&](Split split) { return split != method.reencode; });
  }
  if (method.reencode_auto) prefer([&](Split split) { return 3 * threshold_of(split) <= workers; });
  // Without a p, the entangled code would be the polynomial one.
  if (method.scheme->products.splits.ends_with('p'))
    prefer([](Split split) { return split.p > 1; });
  return finest(allowed, a, b);
}

}  // namespace

PolynomialCode first_code(const ProductMethod& method, const Settings& settings, const Shape& a,
                          const Shape& b) {
  if (method.gf256 && settings.workers > most_gf256_workers) {
    fail<InputError>("GF(2^8) has points for only {} workers; lower @workers", most_gf256_workers);
  }
  if (method.split) require_positive(option_name("split"), *method.split);
  Family family = method.gf256 ? Family::monomial : Family::chebyshev;
  const std::vector<Split> allowed =
      splits_within(settings.workers - settings.tolerate, [&](Split split) {
        return fits_scheme(*method.scheme, split) && PolynomialCode::allows_p(family, split.p);
      });
  if (method.split) require_first(method, settings, family, allowed);
  const Split split =
      method.split ? *method.split : default_split(method, settings.workers, allowed, a, b);
  const bool needs_p = split.p > 1 || method.reencode.value_or(Split{}).p > 1;
  if (!method.gf256 && !needs_p && settings.workers > most_chebyshev_workers) {
    family = Family::gaussian;
  }
  PolynomialCode code(family, settings.workers, settings.seed, split);
  if (method.reencode) require_reachable(code, settings.workers, *method.reencode);
  return code;
}

std::vector<Split> reachable_splits(const PolynomialCode& code, std::size_t workers) {
  const Split first = code.first_split();
  return splits_within(workers, [&](Split split) {
    return divides(first, split) && PolynomialCode::allows_p(code.description().family, split.p);
  });
}

void require_reachable(const PolynomialCode& code, std::size_t workers, Split split) {
  require_positive(option_name("reencode"), split);
  const std::vector<Split> reachable = reachable_splits(code, workers);
  if (std::find(reachable.begin(), reachable.end(), split) != reachable.end()) return;
  std::string cause = why_not_p(code.description().family);
  if (!divides(code.first_split(), split)) {
    cause = "workers can reach only multiples of the first split, " + code.first_split().text();
  }
  if (threshold_of(split) > static_cast<double>(workers)) {
    cause =
        fmt::format("it needs {} replies, and there are {} workers", threshold_of(split), workers);
  }
  fail<InputError>("@reencode={} is impossible: {}; the nearest that works is {}", split.text(),
                   cause, nearest(reachable, split).text());
}

}  // namespace firstk
