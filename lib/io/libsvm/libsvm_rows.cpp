#include "lib/io/libsvm/libsvm_rows.h"

#include <algorithm>
#include <vector>

#include "lib/base/fail.h"
#include "lib/io/common/numbers.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

bool ends_row(char letter) { return is_line_end(letter) || letter == '#'; }
bool ends_word(char letter) { return is_space_or_tab(letter) || ends_row(letter); }

const char* skip_spaces(const char* at, const char* end) {
  while (at != end && is_space_or_tab(*at)) ++at;
  return at;
}

std::string_view word_at(const char* at, const char* end) {
  return {at, std::find_if(at, end, ends_word)};
}

bool is_label(std::string_view word) { return word.find(':') == std::string_view::npos; }

struct Pair {
  std::size_t index = 0;
  double value = 0;
};

// The fast path. Returns the end of a pair in its usual spelling, or null.
[[gnu::flatten]] const char* scan_pair(const char* at, const char* end, Pair& pair) {
  constexpr std::ptrdiff_t most_digits = 10;
  const char* first = at;
  std::size_t index = 0;
  for (; at != end && is_digit(*at); ++at) index = (10 * index) + (*at - '0');
  if (at == first || at - first > most_digits || at == end || *at != ':') return nullptr;
  pair.index = index;
  at = scan_number(at + 1, end, '.', pair.value);
  return at != nullptr && (at == end || ends_word(*at)) ? at : nullptr;
}

class LibsvmRowParser {
 public:
  LibsvmRowParser(const TextFile& file, std::string_view chunk, const LibsvmRules& rules,
                  const LibsvmOutput& output)
      : file_(file),
        start_(chunk.data()),
        end_(chunk.data() + chunk.size()),
        rules_(rules),
        output_(output) {}

  LibsvmCounts parse() {
    for (const char* at = start_; at != end_; at = skip_line(at, end_)) {
      at = skip_spaces(at, end_);
      if (at == end_ || is_line_end(*at)) {
        ++counts_.blank_lines;
      } else if (*at != '#') {
        at = read_pairs(read_label(at));
      }
    }
    return counts_;
  }

 private:
  const char* read_label(const char* at) {
    const std::string_view word = word_at(at, end_);
    if (is_label(word) != rules_.labelled) {
      file_.refuse(at, {},
                   rules_.labelled ? "the row has no label, unlike the first"
                                   : "the row has a label, unlike the first",
                   "give every row a label");
    }
    if (!rules_.labelled) return at;
    if (word.find(',') != std::string_view::npos) {
      file_.refuse(at, {}, fmt::format("{} is a list of labels", excerpt(word)),
                   "give each row one label, with a point in decimals");
    }
    output_.labels[counts_.rows] = word;
    return at + word.size();
  }

  const char* read_pairs(const char* at) {
    const char* line = at;
    std::uint32_t* indices = output_.columns + counts_.entries;
    double* values = output_.values + counts_.entries;
    std::size_t length = 0;
    for (at = skip_spaces(at, end_); at != end_ && !ends_row(*at); at = skip_spaces(at, end_)) {
      Pair pair;
      const char* stop = scan_pair(at, end_, pair);
      if (stop == nullptr || pair.index < rules_.least_index || pair.index > rules_.most_index) {
        const std::string_view word = word_at(at, end_);
        stop = at + word.size();
        if (word.starts_with("qid:") && parse_integer<std::int64_t>(word.substr(4))) {
          at = stop;
          continue;
        }
        pair = read_unusual_pair(word);
      }
      indices[length] = static_cast<std::uint32_t>(pair.index);
      values[length++] = pair.value;
      at = stop;
    }
    if (std::adjacent_find(indices, indices + length, std::greater_equal<>()) != indices + length) {
      sort_row(line, indices, values, length);
    }
    finish_row(indices, values, length);
    return at;
  }

  [[nodiscard]] Pair read_unusual_pair(std::string_view word) const {
    const std::size_t colon = word.find(':');
    const std::string_view digits = without_plus(word.substr(0, colon));
    if (colon == std::string_view::npos || digits.empty() ||
        !std::ranges::all_of(digits, is_digit)) {
      file_.refuse(word, {}, fmt::format("{} is not of the form index:value", excerpt(word)),
                   "correct it, or start a comment with #");
    }
    const std::size_t index = parse_integer<std::size_t>(digits).value_or(SIZE_MAX);
    if (index > rules_.most_index) {
      file_.refuse(
          word, {},
          fmt::format("the index {} is above the limit of {}", excerpt(digits), rules_.most_index),
          "correct it, or number the features without gaps");
    }
    if (index < rules_.least_index) {
      file_.refuse(word, {}, "index 0 occurs, but the features count from 1",
                   spell_options("correct it, or give @index_base=0 if they count from 0"));
    }
    const std::string_view spelling = word.substr(colon + 1);
    const std::optional<double> value = parse_real(spelling);
    if (value && std::isfinite(*value)) return {index, *value};
    std::string_view fault = value ? "infinite" : "not a number";
    if (is_missing(spelling)) fault = "missing or NaN";
    file_.refuse(word, fmt::format("feature {}", index),
                 fmt::format("the value {} is {}", excerpt(spelling), fault),
                 "correct it or remove the row");
  }

  void sort_row(const char* line, std::uint32_t* indices, double* values, std::size_t length) {
    unsorted_.clear();
    for (std::size_t i = 0; i < length; ++i) unsorted_.push_back({indices[i], values[i]});
    std::ranges::sort(unsorted_, {}, &Pair::index);
    for (std::size_t i = 0; i < length; ++i) {
      indices[i] = static_cast<std::uint32_t>(unsorted_[i].index);
      values[i] = unsorted_[i].value;
      if (i > 0 && indices[i] == indices[i - 1]) {
        file_.refuse(line, {}, fmt::format("index {} is repeated", indices[i]),
                     "keep one of the values, or their sum");
      }
    }
  }

  // Turns the sorted indices into columns.
  void finish_row(std::uint32_t* indices, double* values, std::size_t length) {
    if (length > 0) {
      counts_.has_index_zero = counts_.has_index_zero || indices[0] == 0;
      counts_.largest_index = std::max<std::size_t>(counts_.largest_index, indices[length - 1]);
    }
    for (; length > 0 && indices[length - 1] >= rules_.first_unknown_index; --length) {
      if (values[length - 1] != 0) ++counts_.unknown_entries;
    }
    const std::uint32_t base = rules_.index_base;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < length; ++i) {
      if (values[i] == 0) continue;
      indices[kept] = indices[i] - base;
      values[kept++] = values[i];
    }
    output_.lengths[counts_.rows++] = kept;
    counts_.entries += kept;
  }

  const TextFile& file_;
  const char* start_;
  const char* end_;
  LibsvmRules rules_;
  LibsvmOutput output_;
  LibsvmCounts counts_;
  std::vector<Pair> unsorted_;
};

}  // namespace

bool starts_with_label(std::string_view text) {
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); at != end; at = skip_line(at, end)) {
    const std::string_view word = word_at(skip_spaces(at, end), end);
    if (!word.empty()) return is_label(word);
  }
  return false;
}

LibsvmCounts parse_libsvm_rows(const TextFile& file, std::string_view chunk,
                               const LibsvmRules& rules, const LibsvmOutput& output) {
  return LibsvmRowParser(file, chunk, rules, output).parse();
}

}  // namespace firstk
