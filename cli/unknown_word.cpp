#include "cli/unknown_word.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/lists.h"
#include "lib/base/fail.h"

namespace firstk::cli {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// Such as " (did you mean --workers?)", or nothing where no name is near.
std::string guess(std::string_view word, const std::vector<std::string>& names) {
  constexpr std::size_t shortest_to_guess = 4;
  constexpr std::size_t most_edits = 2;
  const auto edits = [&](const std::string& name) {
    return name.starts_with(word) ? 1 : edit_distance(word, name);
  };
  const auto nearest = std::ranges::min_element(names, {}, edits);
  if (word.size() < shortest_to_guess || nearest == names.end() || edits(*nearest) > most_edits) {
    return "";
  }
  return fmt::format(" (did you mean {}?)", *nearest);
}

/// The words that may follow `start`, which is empty or a group's name and a space.
std::vector<std::string> commands_after(const std::string& start,
                                        std::span<const Command> commands) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.follows(start)) names.push_back(command.name.substr(start.size()));
  }
  return names;
}

std::vector<std::string> option_names_of(const Command& command) {
  std::vector<std::string> lists;
  for (const Option& option : command.options) {
    if (option.names.starts_with('-')) lists.push_back(option.names);
  }
  return split_lists(lists);
}

}  // namespace

void refuse_word(const std::string& word, const Command* chosen,
                 std::span<const Command> commands) {
  const std::string start = chosen == nullptr ? "" : chosen->name + " ";
  if (chosen == nullptr || !chosen->run) {
    const std::vector<std::string> names = commands_after(start, commands);
    const bool named = !word.empty() && !word.starts_with('-');
    fail<InputError>(
        "{}; firstk {}takes one of {}; see firstk {}--help",
        named ? fmt::format("there is no command '{}{}'{}", start, word, guess(word, names))
              : "name a command first",
        start, fmt::join(names, ", "), start);
  }
  if (word.size() > 1 && word.starts_with('-')) {
    const std::string name = word.substr(0, word.find('='));
    fail<InputError>("firstk {0}has no option {1}{2}; see firstk {0}--help", start, name,
                     guess(name, option_names_of(*chosen)));
  }
  fail<InputError>("firstk {0}has no use for the argument '{1}'; see firstk {0}--help", start,
                   word);
}

}  // namespace firstk::cli
