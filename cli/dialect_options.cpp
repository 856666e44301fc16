#include "cli/dialect_options.h"

#include <algorithm>

#include "lib/base/fail.h"

namespace firstk::cli {

bool DialectArguments::any() const {
  return std::ranges::any_of(given, [](const auto& option) { return !option.second.empty(); });
}

bool DialectArguments::overrides_a_guess() const {
  return std::ranges::any_of(given, [](const auto& option) {
    return !option.second.empty() && option.first != "encoding";
  });
}

ReadOptions DialectArguments::applied_to(ReadOptions options, std::size_t input,
                                         std::size_t inputs) const {
  for (const OptionRow& row : option_table(options)) {
    if (!given.contains(row.id) || given.at(row.id).empty()) continue;
    const std::vector<std::string>& values = given.at(row.id);
    if (values.size() > inputs) {
      fail<InputError>("{} is given {} times; give it once{}", flag_of(row.id), values.size(),
                       inputs > 1 ? ", or once for each input" : "");
    }
    const std::string& value = values[std::min(input, values.size() - 1)];
    if (value != "auto" && !value.empty()) store_value({flag_of(row.id), "", row.field}, value);
  }
  return options;
}

void add_dialect_options(std::vector<Option>& options, DialectArguments& arguments) {
  ReadOptions unused;
  std::vector<OptionRow> rows = option_table(unused);
  std::erase_if(rows, [](const OptionRow& row) { return !row.traits.of_each_input; });
  for (OptionRow& row : rows) row.field = &arguments.given[row.id];
  add_options(options, rows);
}

}  // namespace firstk::cli
