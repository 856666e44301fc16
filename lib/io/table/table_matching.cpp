#include "lib/io/table/table_matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

using Roles = std::vector<ColumnRole>;
using enum ColumnRole;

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
  if (roles.empty()) {
    roles.assign(request.features, feature);
    roles.push_back(label);
  }
  const std::size_t names = request.layout->column_names.size();
  if (std::cmp_not_equal(std::ranges::count(roles, feature), request.features) ||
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

class ColumnMatcher {
 public:
  ColumnMatcher(const TableHead& head, const ReadRequest& request, TableColumns& columns,
                LabelledData& data)
      : head_(head), request_(request), columns_(columns), data_(data) {}

  void match() {
    const Roles trained = roles_in_training(request_);
    if (head_.names.empty() || request_.layout->column_names.empty()) {
      match_by_position(trained);
    } else {
      match_by_name(trained);
    }
  }

 private:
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
            data_.name, head_.width(), request_.features);
      }
      warn_of_positions();
    }
    columns_.number_features_in_order();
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
                            name_of(columns_.roles[column]));
    }
    data_.warnings.push_back(
        phrase("{}: the columns are not those of the training file, so by position it takes{}; "
               "@label and @ignore choose otherwise",
               data_.name, others));
  }

  const TableHead& head_;
  const ReadRequest& request_;
  TableColumns& columns_;
  LabelledData& data_;
};

}  // namespace

void match_model_columns(const TableHead& head, const ReadRequest& request, TableColumns& columns,
                         LabelledData& data) {
  ColumnMatcher(head, request, columns, data).match();
}

}  // namespace firstk
