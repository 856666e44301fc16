#include "lib/io/table/table_columns.h"

#include <algorithm>
#include <array>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/common/text.h"
#include "lib/io/table/table_matching.h"

namespace firstk {
namespace {

constexpr std::array<std::string_view, 4> role_names{"feature", "label", "weight", "ignored"};

// Starts with every column as a feature, and takes away those that have another role.
class ColumnChooser {
 public:
  ColumnChooser(const TableHead& head, const ReadRequest& request, LabelledData& data)
      : head_(head), request_(request), data_(data) {
    columns_.roles.assign(head.width(), ColumnRole::feature);
    columns_.positions.resize(head.width());
    columns_.of_a_factor = request.unlabelled;
    columns_.for_a_model = !request.training();
  }

  TableColumns choose() && {
    follow_options();
    if (request_.training()) {
      choose_for_training();
    } else {
      match_model_columns(head_, request_, columns_, data_);
    }
    columns_.features = columns_.count(ColumnRole::feature);
    return std::move(columns_);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> find(const std::string& wanted) const {
    for (const auto key : {normalized, folded}) {
      const auto named = std::ranges::find(head_.names, key(wanted), key);
      if (named == head_.names.end()) continue;
      if (std::ranges::count(head_.names, key(wanted), key) > 1) {
        fail<InputError>("{}: several columns are named {}; give the column's number", data_.name,
                         excerpt(wanted));
      }
      return named - head_.names.begin();
    }
    const auto number = parse_integer<std::size_t>(wanted);
    if (number && *number >= 1 && *number <= head_.width()) return *number - 1;
    return std::nullopt;
  }

  [[nodiscard]] std::string advice_on_columns() const {
    const std::string advice = fmt::format("give a number from 1 to {}", head_.width());
    if (head_.names.empty()) return advice + ", as the table has no header";
    return advice + " or one of " + list_excerpts(head_.names);
  }

  void assign(std::string_view option, const std::string& wanted, ColumnRole role) {
    const std::optional<std::size_t> column = find(wanted);
    if (!column) {
      fail<InputError>("{}: {} {} names no column{}; {}", data_.name, option, excerpt(wanted),
                       role == ColumnRole::weight ? " and no file" : "", advice_on_columns());
    }
    const auto number = parse_integer<std::size_t>(wanted);
    if (number && *number >= 1 && *number <= head_.width() && *number != *column + 1) {
      data_.warnings.push_back(
          fmt::format("{}: {} {} is the name of column {}; for column {} give {}", data_.name,
                      option, wanted, *column + 1, *number, head_.option_value(*number - 1)));
    }
    ColumnRole& current = columns_.roles[*column];
    if (current != ColumnRole::feature && current != role) {
      fail<InputError>("{}: {} and another option both name {}; give it to one of them", data_.name,
                       option, head_.describe(*column));
    }
    current = role;
  }

  void follow_options() {
    const ReadOptions& options = request_.options;
    if (!options.label.empty() && !options.labels.empty()) {
      fail<InputError>("{}: @label and @labels both give the labels; use one of them", data_.name);
    }
    if (!options.label.empty()) assign(option_name("label"), options.label, ColumnRole::label);
    for (const std::string& wanted : options.ignore)
      assign(columns_.ignore_option(), wanted, ColumnRole::ignored);
    if (!options.weights.empty() && (find(options.weights) || !names_input(options.weights))) {
      assign(option_name("weights"), options.weights, ColumnRole::weight);
    }
  }

  void choose_for_training() {
    std::vector<ColumnRole>& roles = columns_.roles;
    const bool label_given = given_by_option(request_, ColumnRole::label);
    if (columns_.count(ColumnRole::feature) < (label_given ? 1 : 2)) {
      fail<InputError>(
          "{}: no column is left as a feature; ignore fewer, or name the separator with @separator",
          data_.name);
    }
    if (!label_given) {
      std::size_t last = roles.size() - 1;
      while (roles[last] != ColumnRole::feature) --last;
      roles[last] = ColumnRole::label;
      (last + 1 == roles.size() ? data_.guesses : data_.warnings)
          .push_back(phrase("{}: the label is {}; @label chooses another", data_.name,
                            head_.describe(last)));
    }
    columns_.number_features_in_order();
  }

  const TableHead& head_;
  const ReadRequest& request_;
  LabelledData& data_;
  TableColumns columns_;
};

}  // namespace

std::string_view name_of(ColumnRole role) { return role_names.at(static_cast<std::size_t>(role)); }

ColumnRole role_named(std::string_view name) {
  const auto index = std::ranges::find(role_names, name) - role_names.begin();
  return std::min(static_cast<ColumnRole>(index), ColumnRole::ignored);
}

bool given_by_option(const ReadRequest& request, ColumnRole role) {
  const ReadOptions& options = request.options;
  if (role == ColumnRole::weight) return !options.weights.empty();
  return role == ColumnRole::label &&
         (!options.label.empty() || !options.labels.empty() || request.unlabelled);
}

void TableColumns::number_features_in_order() {
  std::size_t next = 0;
  for (std::size_t column = 0; column < roles.size(); ++column) {
    if (roles[column] == ColumnRole::feature) positions[column] = next++;
  }
}

std::size_t TableColumns::count(ColumnRole role) const {
  return static_cast<std::size_t>(std::ranges::count(roles, role));
}

std::size_t TableColumns::find(ColumnRole role) const {
  return static_cast<std::size_t>(std::ranges::find(roles, role) - roles.begin());
}

TableColumns choose_columns(const TableHead& head, const ReadRequest& request, LabelledData& data) {
  TableColumns columns = ColumnChooser(head, request, data).choose();
  data.layout.format = "table";
  data.layout.column_names = head.names;
  for (const ColumnRole role : columns.roles) {
    data.layout.column_roles.emplace_back(name_of(role));
  }
  return columns;
}

}  // namespace firstk
