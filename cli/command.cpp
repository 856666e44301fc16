#include "cli/command.h"

#include <algorithm>

#include "lib/base/option_names.h"
#include "lib/model/loss.h"

namespace firstk::cli {

void add_options(std::vector<Option>& options, const std::vector<OptionRow>& rows,
                 std::initializer_list<std::string_view> except) {
  for (const OptionRow& row : rows) {
    if (row.help.empty() || std::ranges::count(except, row.id) > 0) continue;
    const std::string prefix = std::holds_alternative<DefaultOn>(row.field) ? "no_" : "";
    std::string help = spell_options(row.help);
    if (std::holds_alternative<std::optional<Loss>*>(row.field)) help += "\n  " + names_of_losses();
    options.push_back(
        {flag_of(prefix + std::string(row.id)), std::string(row.value_name), row.field, help});
  }
}

std::string& help_of(std::vector<Option>& options, std::string_view name) {
  return std::ranges::find(options, name, &Option::names)->help;
}

}  // namespace firstk::cli
