#include "codes/polynomial/split.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parse.h"

namespace firstk {

std::string Split::text() const { return fmt::format("{},{},{}", m, n, p); }

Split parse_split(std::string_view text) {
  Split split;
  bool good = std::count(text.begin(), text.end(), ',') == 2;
  std::string_view rest = text;
  for (int* part : {&split.m, &split.n, &split.p}) {
    const std::size_t comma = std::min(rest.find(','), rest.size());
    *part = parse_integer<int>(rest.substr(0, comma)).value_or(0);
    good = good && *part >= 1;
    rest.remove_prefix(std::min(comma + 1, rest.size()));
  }
  if (!good)
    fail<InputError>("'{}' is no split; give three numbers m,n,p from 1, as in 4,1,1", text);
  return split;
}

}  // namespace firstk
