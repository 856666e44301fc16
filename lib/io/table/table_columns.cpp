#include "lib/io/table/table_columns.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

using Roles = std::vector<ColumnRole>;
using enum ColumnRole;

// As in DataLayout::column_roles.
constexpr std::array<std::string_view, 6> role_names{"feature", "label",    "weight",
                                                     "offset",  "exposure", "ignored"};

std::string_view name_of_role(ColumnRole role) {
  return role_names.at(static_cast<std::size_t>(role));
}

// An unknown name stands for `ignored`.
ColumnRole role_named(std::string_view name) {
  if (is_category_role(name)) return feature;
  const auto index = std::ranges::find(role_names, name) - role_names.begin();
  return std::min(static_cast<ColumnRole>(index), ignored);
}

// Whether the request itself says which column has this role.
bool given_by_option(const ReadRequest& request, ColumnRole role) {
  const ReadOptions& options = request.options;
  if (role == weight) return !options.weights.empty();
  if (role == offset) return !options.offset.empty();
  if (role == exposure) return !options.exposure.empty();
  return role == label && (!options.label.empty() || !options.labels.empty() || request.unlabelled);
}

Roles without(Roles roles, std::initializer_list<ColumnRole> absent) {
  for (const ColumnRole role : absent) std::erase(roles, role);
  return roles;
}

// A model of another format is as if it came from a table with the label last.
Roles roles_in_training(const ReadRequest& request) {
  Roles roles;
  for (const std::string& name : request.layout->column_roles) {
    roles.push_back(role_named(name));
  }
  const bool is_table = !roles.empty();
  if (!is_table) {
    roles.assign(request.features, feature);
    roles.push_back(label);
  }
  const std::size_t names = request.layout->column_names.size();
  if ((is_table && FeatureMap(*request.layout).size() != request.features) ||
      (names != 0 && names != roles.size())) {
    fail<InputError>("the model's columns do not match its {} features; train it again",
                     request.features);
  }
  return roles;
}

bool differ_in_more_than_case(const std::vector<std::string>& names) {
  std::set<std::string> keys;
  for (const std::string& name : names) keys.insert(folded(name));
  return keys.size() == names.size();
}

// Starts with every column as a feature, and takes away those that have another role. In data
// for a model, the columns that no option names get the roles and positions that they had in
// training: by name where both tables have a header, and else by position.
class ColumnChooser {
 public:
  ColumnChooser(const TableHead& head, const ReadRequest& request, LabelledData& data)
      : head_(head), request_(request), data_(data) {
    columns_.roles.assign(head.width(), feature);
    columns_.positions.resize(head.width());
    columns_.kinds.resize(head.width());
    columns_.of_a_factor = request.of_a_factor;
    columns_.for_a_model = !request.training();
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
    columns_.features = columns_.count(feature);
    request_.training() ? choose_kinds() : follow_model();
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

  std::size_t column_named(std::string_view option, const std::string& wanted,
                           bool or_file = false) {
    const std::optional<std::size_t> column = find(wanted);
    if (!column) {
      fail<InputError>("{}: {} {} names no column{}; {}", data_.name, option, excerpt(wanted),
                       or_file ? " and no file" : "", advice_on_columns());
    }
    const auto number = parse_integer<std::size_t>(wanted);
    if (number && *number >= 1 && *number <= head_.width() && *number != *column + 1) {
      data_.warnings.push_back(
          fmt::format("{}: {} {} is the name of column {}; for column {} give {}", data_.name,
                      option, wanted, *column + 1, *number, head_.option_value(*number - 1)));
    }
    return *column;
  }

  void assign(std::string_view option, const std::string& wanted, ColumnRole role) {
    const std::size_t column = column_named(option, wanted, role == weight);
    ColumnRole& current = columns_.roles[column];
    if (current != feature && current != role) {
      fail<InputError>("{}: {} and another option both name {}; give it to one of them", data_.name,
                       option, head_.describe(column));
    }
    current = role;
  }

  void follow_options() {
    const ReadOptions& options = request_.options;
    if (!options.label.empty() && !options.labels.empty()) {
      fail<InputError>("{}: @label and @labels both give the labels; use one of them", data_.name);
    }
    if (!options.label.empty()) assign(option_name("label"), options.label, label);
    for (const std::string& wanted : options.ignore)
      assign(columns_.ignore_option(), wanted, ignored);
    if (!options.weights.empty() && (find(options.weights) || !names_input(options.weights))) {
      assign(option_name("weights"), options.weights, weight);
    }
    if (!options.offset.empty()) assign(option_name("offset"), options.offset, offset);
    if (!options.exposure.empty()) assign(option_name("exposure"), options.exposure, exposure);
    for (const std::string& wanted : options.categorical)
      columns_.kinds[column_named(option_name("categorical"), wanted)] = ColumnKind::levels;
    for (const std::string& wanted : request_.keep)
      columns_.kept.push_back(column_named(option_name("keep"), wanted));
  }

  void choose_kinds() {
    for (std::size_t column = 0; column < head_.width(); ++column) {
      const bool is_feature = columns_.roles[column] == feature;
      if (columns_.is_category(column) && !is_feature) {
        fail<InputError>(
            "{}: @categorical names {}, which is no feature but has the role '{}'; leave it out",
            data_.name, head_.describe(column), name_of_role(columns_.roles[column]));
      }
      if (is_feature && !columns_.is_category(column) && !request_.of_a_factor &&
          std::ranges::count(request_.numeric_columns, column) == 0)
        columns_.open.push_back(column);
    }
  }

  void follow_model() {
    const FeatureMap map(*request_.layout);
    for (std::size_t column = 0; map.has_categories() && column < head_.width(); ++column) {
      if (columns_.roles[column] == feature &&
          map.columns()[columns_.positions[column]].is_category)
        columns_.kinds[column] = ColumnKind::levels;
    }
    if (given_by_option(request_, offset) || given_by_option(request_, exposure)) return;
    for (const ColumnRole role : {offset, exposure}) {
      const std::string_view name = name_of_role(role);
      if (columns_.has(role) || std::ranges::count(request_.layout->column_roles, name) == 0)
        continue;
      fail<InputError>(
          "{}: no column is left for the model's {}; name one with {}, or add one of {}s",
          data_.name, name, option_name(name), role == offset ? 0 : 1);
    }
  }

  void choose_for_training() {
    Roles& roles = columns_.roles;
    const bool label_given = given_by_option(request_, label);
    if (columns_.count(feature) < (label_given ? 1 : 2)) {
      fail<InputError>(
          "{}: no column is left as a feature; ignore fewer, or name the separator with @separator",
          data_.name);
    }
    if (!label_given) {
      std::size_t last = roles.size() - 1;
      while (roles[last] != feature) --last;
      roles[last] = label;
      (last + 1 == roles.size() ? data_.guesses : data_.warnings)
          .push_back(phrase("{}: the label is {}; @label chooses another", data_.name,
                            head_.describe(last)));
    }
    number_features_in_order();
  }

  void number_features_in_order() {
    std::size_t next = 0;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == feature) columns_.positions[column] = next++;
    }
  }

  // Gives a column the role that it had in training, unless an option overrides that.
  void inherit(std::size_t column, ColumnRole role) {
    if (columns_.roles[column] != feature) return;
    columns_.roles[column] = given_by_option(request_, role) ? ignored : role;
  }

  // The columns that no option names take `roles` in order, or else all columns do.
  bool try_roles(const Roles& roles) {
    if (roles.size() == head_.width()) {
      for (std::size_t column = 0; column < roles.size(); ++column) {
        if (roles[column] == feature && columns_.roles[column] != feature) return false;
      }
      for (std::size_t column = 0; column < roles.size(); ++column) inherit(column, roles[column]);
      return true;
    }
    if (roles.size() != columns_.count(feature)) return false;
    auto next = roles.begin();
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == feature) inherit(column, *next++);
    }
    return true;
  }

  void match_by_position(const Roles& trained) {
    const bool as_trained = trained.size() == head_.width() &&
                            !request_.layout->column_roles.empty() && try_roles(trained);
    if (!as_trained && !try_roles(without(trained, {label, weight, ignored}))) {
      const bool matched = try_roles(trained) || try_roles(without(trained, {label})) ||
                           try_roles(without(trained, {label, weight})) ||
                           try_roles(without(trained, {weight, ignored}));
      if (!matched) {
        fail<InputError>(
            "{}: the table's {} columns do not match the model's {} features; give the columns of "
            "the training file, or name the others with @label and @ignore",
            data_.name, head_.width(), std::ranges::count(trained, feature));
      }
      warn_of_positions();
    }
    number_features_in_order();
  }

  void match_by_name(const Roles& trained) {
    const std::vector<std::string>& names = request_.layout->column_names;
    const bool any_case = differ_in_more_than_case(names) && differ_in_more_than_case(head_.names);
    const auto key = any_case ? folded : normalized;
    std::multimap<std::string, std::size_t> columns_named;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] != feature) continue;
      columns_named.emplace(key(head_.names[column]), column);
      columns_.roles[column] = ignored;
    }
    std::size_t position = 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      // Columns that share a name are taken in their order.
      const auto found = columns_named.lower_bound(key(names[i]));
      if (found == columns_named.end() || found->first != key(names[i])) {
        if (trained[i] != feature) continue;
        fail<InputError>("{}: no column is left for the model's feature {}; add or rename one",
                         data_.name, excerpt(names[i]));
      }
      if (!given_by_option(request_, trained[i])) columns_.roles[found->second] = trained[i];
      if (trained[i] == feature) columns_.positions[found->second] = position++;
      columns_named.erase(found);
    }
    std::erase_if(columns_named, [&](const auto& each) {
      return std::ranges::count(columns_.kept, each.second) > 0;
    });
    if (columns_named.empty()) return;
    data_.warnings.push_back(fmt::format("{}: left out {} that the model does not know, such as {}",
                                         data_.name,
                                         columns_named.size() == 1 ? "a column" : "columns",
                                         head_.describe(columns_named.begin()->second)));
  }

  void warn_of_positions() {
    std::string others;
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == feature) continue;
      others += fmt::format("{} {} as {}", others.empty() ? "" : ",", head_.describe(column),
                            name_of_role(columns_.roles[column]));
    }
    data_.warnings.push_back(
        phrase("{}: the columns are not those of the training file, so by position it takes{}; "
               "@label and @ignore choose otherwise",
               data_.name, others));
  }

  const TableHead& head_;
  const ReadRequest& request_;
  LabelledData& data_;
  TableColumns columns_;
};

}  // namespace

std::size_t TableColumns::count(ColumnRole role) const {
  return static_cast<std::size_t>(std::ranges::count(roles, role));
}

std::size_t TableColumns::find(ColumnRole role) const {
  return static_cast<std::size_t>(std::ranges::find(roles, role) - roles.begin());
}

DataLayout TableColumns::layout(const TableHead& head) const {
  DataLayout made{.format = "table", .column_names = head.names};
  for (std::size_t column = 0; column < roles.size(); ++column) {
    const std::string_view of_category =
        kinds[column] == ColumnKind::undecided ? undecided_role : "category";
    made.column_roles.emplace_back(is_category(column) ? of_category : name_of_role(roles[column]));
  }
  return made;
}

TableColumns choose_columns(const TableHead& head, const ReadRequest& request, LabelledData& data) {
  return ColumnChooser(head, request, data).choose();
}

}  // namespace firstk
