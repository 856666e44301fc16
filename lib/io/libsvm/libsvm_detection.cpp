#include <algorithm>
#include <cstdint>

#include "lib/io/common/text.h"
#include "lib/io/common/text_data.h"

namespace firstk {
namespace {

enum class Likeness : std::uint8_t { either, libsvm, table };

bool is_pair(std::string_view word) {
  const std::size_t colon = word.find(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view index = word.substr(0, colon);
  return (index == "qid" || parse_real(index)) &&
         word.find_first_of(":,;|\"", colon + 1) == std::string_view::npos;
}

Likeness likeness_of(std::string_view line) {
  constexpr std::size_t enough = 400;
  line = line.substr(0, std::min(line.find('#'), enough));
  const std::string_view first = take_word(line);
  // A list of labels is LIBSVM, but a table's row may end in a date and a time of day.
  const bool separated = first.find_first_of(",;|") != std::string_view::npos;
  if (separated && first.find_first_not_of("0123456789,") != std::string_view::npos) {
    return Likeness::table;
  }
  int pairs = 0;
  int others = 0;
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    ++(is_pair(word) ? pairs : others);
  }
  if (pairs > others) return Likeness::libsvm;
  if (others > 0 || separated) return Likeness::table;
  return is_pair(first) ? Likeness::libsvm : Likeness::either;
}

}  // namespace

bool is_libsvm(std::string_view text, const ReadRequest& request) {
  constexpr int enough = 25;
  int for_libsvm = 0;
  int for_table = 0;
  while (!text.empty() && for_libsvm + for_table < enough) {
    const Likeness likeness = likeness_of(take_line(text));
    if (likeness == Likeness::libsvm) ++for_libsvm;
    if (likeness == Likeness::table) ++for_table;
  }
  if (for_libsvm + for_table > 0) return for_libsvm >= for_table;
  // One word on each line is a column, or labels whose features are all zero.
  return !request.training() && request.layout->format == "libsvm" && request.features > 1;
}

}  // namespace firstk
