#include "lib/io/table_columns.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/input_paths.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

using Roles = std::vector<ColumnRole>;

constexpr std::array<std::string_view, 4> role_names{"feature", "label", "weight", "ignored"};

std::string_view name_of(ColumnRole role) { return role_names.at(static_cast<std::size_t>(role)); }

std::size_t count_of(const Roles& roles, ColumnRole role) {
  return static_cast<std::size_t>(std::ranges::count(roles, role));
}

Roles without(Roles roles, std::initializer_list<ColumnRole> absent) {
  for (const ColumnRole role : absent) std::erase(roles, role);
  return roles;
}

// A model of another format is as if it came from a table with the label last.
Roles roles_in_training(const ReadRequest& request) {
  Roles roles;
  for (const std::string& name : request.layout->column_roles) {
    const auto index = std::ranges::find(role_names, name) - role_names.begin();
    roles.push_back(std::min(static_cast<ColumnRole>(index), ColumnRole::ignored));
  }
  if (roles.empty()) {
    roles.assign(request.features, ColumnRole::feature);
    roles.push_back(ColumnRole::label);
  }
  const std::size_t names = request.layout->column_names.size();
  if (count_of(roles, ColumnRole::feature) != request.features ||
      (names != 0 && names != roles.size())) {
    fail<InputError>("the model's columns do not match its {} features; train it again",
                     request.features);
  }
  return roles;
}

// Starts with every column as a feature, and takes away those that have another role.
class ColumnChooser {
 public:
  ColumnChooser(const TableHead& head, const ReadRequest& request, LabelledData& data)
      : head_(head), request_(request), data_(data) {
    columns_.roles.assign(head.width(), ColumnRole::feature);
    columns_.positions.resize(head.width());
    columns_.of_a_factor = request.unlabelled;
  }

  TableColumns choose() && {
    follow_options();
    if (request_.training()) {
      choose_for_training();
    } else if (head_.names.empty() || request_.layout->column_names.empty()) {
      match_by_position(roles_in_training(request_));
    } else {
      match_by_name(roles_in_training(request_));
    }
    if (!request_.training()) ignore_empty_labels();
    columns_.features = count_of(columns_.roles, ColumnRole::feature);
    return std::move(columns_);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> find(const std::string& wanted) const {
    const auto named = std::ranges::find(head_.names, wanted);
    if (named != head_.names.end()) {
      if (std::ranges::count(head_.names, wanted) > 1) {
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
    constexpr std::size_t most_shown = 12;
    std::string advice = fmt::format("give a number from 1 to {}", head_.width());
    if (head_.names.empty()) return advice + ", as the table has no header";
    for (std::size_t i = 0; i < std::min(head_.width(), most_shown); ++i) {
      advice += (i == 0 ? " or one of " : ", ") + excerpt(head_.names[i]);
    }
    return head_.width() > most_shown ? advice + ", ..." : advice;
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
      fail<InputError>("{}: --label and --labels both give the labels; use one of them",
                       data_.name);
    }
    if (!options.label.empty()) assign("--label", options.label, ColumnRole::label);
    for (const std::string& wanted : options.ignore)
      assign(columns_.ignore_option(), wanted, ColumnRole::ignored);
    if (options.weights.empty()) return;
    if (!find(options.weights) && names_input(options.weights)) {
      columns_.weights_file = options.weights;
    } else {
      assign("--weights", options.weights, ColumnRole::weight);
    }
  }

  [[nodiscard]] bool given_by_option(ColumnRole role) const {
    const ReadOptions& options = request_.options;
    if (role == ColumnRole::label)
      return !options.label.empty() || !options.labels.empty() || request_.unlabelled;
    return role == ColumnRole::weight && !options.weights.empty();
  }

  void number_features_in_order() {
    std::size_t next = 0;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == ColumnRole::feature) columns_.positions[column] = next++;
    }
  }

  void choose_for_training() {
    Roles& roles = columns_.roles;
    if (count_of(roles, ColumnRole::feature) < (given_by_option(ColumnRole::label) ? 1 : 2)) {
      fail<InputError>(
          "{}: no column is left as a feature; ignore fewer, or name the separator with "
          "--separator",
          data_.name);
    }
    if (!given_by_option(ColumnRole::label)) {
      std::size_t last = roles.size() - 1;
      while (roles[last] != ColumnRole::feature) --last;
      roles[last] = ColumnRole::label;
      (last + 1 == roles.size() ? data_.guesses : data_.warnings)
          .push_back(fmt::format("{}: the label is {}; --label chooses another", data_.name,
                                 head_.describe(last)));
    }
    number_features_in_order();
  }

  // Gives a column the role that it had in training, unless an option overrides that.
  void inherit(std::size_t column, ColumnRole role) {
    if (columns_.roles[column] != ColumnRole::feature) return;
    columns_.roles[column] = given_by_option(role) ? ColumnRole::ignored : role;
  }

  // The columns that no option names take `roles` in order, or else all columns do.
  bool try_roles(const Roles& roles) {
    if (roles.size() == head_.width()) {
      for (std::size_t column = 0; column < roles.size(); ++column) {
        if (roles[column] == ColumnRole::feature && columns_.roles[column] != ColumnRole::feature)
          return false;
      }
      for (std::size_t column = 0; column < roles.size(); ++column) inherit(column, roles[column]);
      return true;
    }
    if (roles.size() != count_of(columns_.roles, ColumnRole::feature)) return false;
    auto next = roles.begin();
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == ColumnRole::feature) inherit(column, *next++);
    }
    return true;
  }

  void match_by_position(const Roles& trained) {
    const bool as_trained = trained.size() == head_.width() &&
                            !request_.layout->column_roles.empty() && try_roles(trained);
    if (!as_trained && !try_roles(without(trained, {ColumnRole::label, ColumnRole::weight,
                                                    ColumnRole::ignored}))) {
      const bool matched = try_roles(trained) || try_roles(without(trained, {ColumnRole::label})) ||
                           try_roles(without(trained, {ColumnRole::label, ColumnRole::weight})) ||
                           try_roles(without(trained, {ColumnRole::weight, ColumnRole::ignored}));
      if (!matched) {
        fail<InputError>(
            "{}: the table's {} columns do not match the model's {} features; give the columns of "
            "the training file, or name the others with --label and --ignore",
            data_.name, head_.width(), request_.features);
      }
      warn_of_positions();
    }
    number_features_in_order();
  }

  void match_by_name(const Roles& trained) {
    const std::vector<std::string>& names = request_.layout->column_names;
    std::multimap<std::string_view, std::size_t> columns_named;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] != ColumnRole::feature) continue;
      columns_named.emplace(head_.names[column], column);
      columns_.roles[column] = ColumnRole::ignored;
    }
    std::size_t position = 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      // Columns that share a name are taken in their order.
      const auto found = columns_named.lower_bound(names[i]);
      if (found == columns_named.end() || found->first != names[i]) {
        if (trained[i] != ColumnRole::feature) continue;
        fail<InputError>("{}: no column is left for the model's feature {}; add or rename one",
                         data_.name, excerpt(names[i]));
      }
      if (!given_by_option(trained[i])) columns_.roles[found->second] = trained[i];
      if (trained[i] == ColumnRole::feature) columns_.positions[found->second] = position++;
      columns_named.erase(found);
    }
    if (columns_named.empty()) return;
    data_.warnings.push_back(fmt::format("{}: left out {} that the model does not know, such as {}",
                                         data_.name,
                                         columns_named.size() == 1 ? "a column" : "columns",
                                         head_.describe(columns_named.begin()->second)));
  }

  void warn_of_positions() {
    std::string others;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == ColumnRole::feature) continue;
      others += fmt::format("{} {} as {}", others.empty() ? "" : ",", head_.describe(column),
                            name_of(columns_.roles[column]));
    }
    data_.warnings.push_back(fmt::format(
        "{}: the columns are not those of the training file, so by position it takes{}; "
        "--label and --ignore choose otherwise",
        data_.name, others));
  }

  // A file for prediction often keeps the column that is to be filled in.
  void ignore_empty_labels() {
    const std::size_t column = columns_.find(ColumnRole::label);
    if (column == head_.width() || head_.kinds[column] != FieldKind::missing) return;
    columns_.roles[column] = ColumnRole::ignored;
    data_.guesses.push_back(
        fmt::format("{}: no labels, since {} starts empty", data_.name, head_.describe(column)));
  }

  const TableHead& head_;
  const ReadRequest& request_;
  LabelledData& data_;
  TableColumns columns_;
};

}  // namespace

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
