#include "lib/io/supplier/parquet.h"

#include <algorithm>
#include <ranges>

#include "lib/base/fail.h"
#include "lib/io/categories/categories.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/text.h"
#include "lib/io/supplier/typed_column.h"
#include "lib/io/table/kept_columns.h"
#include "lib/io/table/row_index.h"
#include "lib/io/table/text_columns.h"

namespace firstk {
namespace {

bool is_named(const std::string& key, const ReadRequest& request) {
  return std::ranges::count(request.named_columns(), folded(key), folded) > 0;
}

TableHead as_table_head(const ParquetHead& parquet) {
  TableHead head{.names = parquet.names};
  head.kinds.assign(parquet.names.size(), FieldKind::number);
  return head;
}

constexpr std::string_view spelled_type = "spelled";

/// Turns the supplier's batches of columns into rows.
class ParquetRows {
 public:
  ParquetRows(const ParquetHead& parquet, const ReadRequest& request, LabelledData& data)
      : types_(parquet.types),
        request_(request),
        data_(data),
        head_(as_table_head(parquet)),
        columns_(choose_columns(head_, request, data)),
        categories_(columns_.features, request.layout, request.options.hash),
        kept_(head_, columns_) {
    const ReadOptions& options = request.options;
    if (request.training() && !request.unlabelled && options.label.empty() &&
        options.labels.empty() && std::ranges::count(types_, "key") > 0) {
      fail<InputError>(
          "{}: the keys of its folders are columns too, so the last column may not be the label; "
          "name that with @label",
          data.name);
    }
    // That is how pandas stores its categories.
    for (const std::size_t column : columns_.open) {
      if (types_[column] == "dictionary") columns_.kinds[column] = ColumnKind::levels;
    }
    std::ranges::replace(types_, std::string("dictionary"), std::string("text"));
    for (std::size_t column = 0; column < head_.width(); ++column) {
      if (columns_.roles[column] == ColumnRole::ignored) continue;
      used_.push_back(column);
      // The supplier spells any value of a named category.
      if (columns_.is_category(column)) types_[column] = spelled_type;
      const std::string& type = types_[column];
      if (type != "float32" && type != "number" && type != "text" && type != "key" &&
          type != spelled_type) {
        fail<InputError>("{}: {} holds {}, and not numbers or text; {}", data.name,
                         head_.describe(column), type, remedy_for(column));
      }
      if (columns_.roles[column] == ColumnRole::feature && type != "float32")
        element_ = Element::float64;
    }
    for (const std::size_t column : columns_.open) {
      if (types_[column] == "text" || types_[column] == "key")
        columns_.kinds[column] = ColumnKind::undecided;
    }
  }

  void read(const Content& part) {
    path_ = part.name;
    std::vector<std::string> request{"parquet rows", part.name, std::to_string(part.first_byte),
                                     std::to_string(part.last_byte)};
    for (const std::size_t column : used_)
      request.insert(request.end(), {head_.names[column], types_[column]});
    for (const std::size_t column : columns_.kept)
      request.insert(request.end(), {head_.names[column], std::string(spelled_type)});
    ask_supplier(part.name, request, [&](Fields fields) { add_batch(fields); });
  }

  void finish() {
    const Block features =
        dense_block(element_, rows_, columns_.features, std::move(features_).finish());
    const bool is_whole = request_.input_name.empty();
    if (is_whole) std::ranges::replace(columns_.kinds, ColumnKind::undecided, ColumnKind::text);
    add_categories();
    data_.layout = columns_.layout(head_);
    categories_.finish(features, data_);
    data_.kept = std::move(kept_).finish();
    data_.labels = std::move(labels_).finish(request_.has_text_labels);
    if (lacking_labels_ == rows_) data_.labels = {};
    if (request_.training() && columns_.roles.front() == ColumnRole::feature)
      check_for_row_index([&] { return data_.name + ", " + head_.describe(0); }, head_, columns_,
                          features, data_);
    // The master judges the sections of an input together.
    if (!is_whole) return;
    judge_mixture(data_.labels.mixture, rows_, data_.warnings);
    if (lacking_labels_ > 0 && lacking_labels_ < rows_) {
      data_.warnings.push_back(
          fmt::format("{}: {} of {} rows lack a label, so the metrics leave them out", data_.name,
                      lacking_labels_, rows_));
    }
    report_dropped_rows(data_.name, data_.dropped.size(), rows_, data_.warnings);
  }

 private:
  void add_categories() {
    for (const std::size_t column : used_) {
      if (columns_.is_category(column) && !categories_.has(columns_.positions[column]))
        categories_.add(columns_.positions[column]);
    }
  }

  /// The first value of a column of strings says whether they are levels or spell numbers.
  void decide_kind(const TypedColumn& values, std::size_t column, std::size_t rows) {
    if (columns_.kinds[column] != ColumnKind::undecided) return;
    const auto first = std::ranges::find_if_not(values.levels(), is_missing);
    const auto has_value = [&](std::size_t row) { return !values.is_missing(row); };
    if (values.is_text() ? first == values.levels().end()
                         : std::ranges::none_of(std::views::iota(std::size_t{0}, rows), has_value))
      return;
    const bool are_numbers = !values.is_text() || parse_real(*first) || is_like_an_amount(*first);
    columns_.kinds[column] = are_numbers && !categories_.has(columns_.positions[column])
                                 ? ColumnKind::numbers
                                 : ColumnKind::text;
  }

  void refuse_numbers(const TypedColumn& values, std::size_t column, std::size_t rows) const {
    for (std::size_t row = 0; columns_.kinds[column] == ColumnKind::text && row < rows; ++row) {
      if (std::isnan(values.number(row))) continue;
      fail<InputError>("{}: {} is a number in a column of text; {}", locate(row, column),
                       values.number(row), advice_on_mixture(head_, columns_, column));
    }
  }

  void add_batch(Fields fields) {
    const std::size_t count = used_.size() + columns_.kept.size();
    require_sound_answer(fields.size() == 2 + (count * TypedColumn::fields));
    first_row_ = number_in(fields[0]);
    const std::size_t rows = number_in(fields[1]);
    std::vector<TypedColumn> batch;
    batch.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      batch.emplace_back(fields.subspan(2 + (index * TypedColumn::fields)), rows);
    for (std::size_t index = 0; index < used_.size(); ++index) {
      decide_kind(batch[index], used_[index], rows);
      refuse_numbers(batch[index], used_[index], rows);
      if (columns_.roles[used_[index]] == ColumnRole::label) labels_.begin(batch[index]);
    }
    add_categories();
    for (std::size_t index = 0; index < used_.size(); ++index) {
      if (columns_.is_category(used_[index]))
        batch[index].code_by(categories_.coder(columns_.positions[used_[index]]));
    }
    for (std::size_t row = 0; count > used_.size() && row < rows; ++row) {
      for (const TypedColumn& kept : std::span(batch).subspan(used_.size()))
        kept_.add(kept.word(row));
    }
    const std::span<const TypedColumn> used = std::span(batch).first(used_.size());
    element_ == Element::float32 ? add_rows<float>(used, rows) : add_rows<double>(used, rows);
  }

  template <class T>
  void add_rows(std::span<const TypedColumn> batch, std::size_t rows) {
    std::vector<T> values(columns_.features);
    const bool has_offsets = columns_.has_offsets();
    for (std::size_t row = 0; row < rows; ++row) {
      if (request_.options.drop_missing) {
        data_.dropped.push_back(lacks_a_value(batch, row));
        if (data_.dropped.back()) continue;
      }
      if (has_offsets) data_.offsets.push_back(0);
      for (std::size_t index = 0; index < batch.size(); ++index) {
        const std::size_t column = used_[index];
        const double number = batch[index].number(row);
        if (columns_.roles[column] == ColumnRole::label) {
          add_label(batch[index], row, column);
        } else if (!std::isfinite(number)) {
          refuse_value(batch[index], row, column);
        } else if (columns_.roles[column] == ColumnRole::feature) {
          values[columns_.positions[column]] = static_cast<T>(number);
        } else {
          add_weight_or_offset(number, row, column);
        }
      }
      features_.append(as_text(Bytes(std::as_bytes(std::span(values)))));
      ++rows_;
    }
  }

  /// Beside kept columns, a row needs no label.
  [[nodiscard]] bool lacks_a_value(std::span<const TypedColumn> batch, std::size_t row) const {
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const bool is_spare =
          columns_.roles[used_[index]] == ColumnRole::label && !columns_.kept.empty();
      if (!is_spare && batch[index].is_missing(row)) return true;
    }
    return false;
  }

  void add_weight_or_offset(double number, std::size_t row, std::size_t column) {
    const ColumnRole role = columns_.roles[column];
    if (role == ColumnRole::weight && number < 0)
      fail<InputError>("{}: {} is a negative weight; make it 0 or more", locate(row, column),
                       number);
    if (role == ColumnRole::exposure && number <= 0)
      fail<InputError>("{}: {} is no exposure above 0; correct it, or remove the row",
                       locate(row, column), number);
    if (role == ColumnRole::weight) return data_.weights.push_back(number);
    data_.offsets.back() += role == ColumnRole::exposure ? std::log(number) : number;
  }

  void add_label(const TypedColumn& labels, std::size_t row, std::size_t column) {
    const bool is_missing = labels.is_missing(row);
    if (std::isinf(labels.number(row)) || (is_missing && request_.training()))
      refuse_value(labels, row, column);
    if (is_outside(request_.label_range, labels.number(row))) {
      fail<InputError>("{}: the label is {}; {}", locate(row, column), labels.number(row),
                       spell_options(advice_on(request_.label_range)));
    }
    lacking_labels_ += is_missing ? 1 : 0;
    const auto place = [&] { return locate(row, column); };
    labels_.add(labels, row, std::cref(place));
  }

  [[nodiscard]] std::string locate(std::size_t row, std::size_t column) const {
    return fmt::format("{}, row {}, {}", path_, first_row_ + row + 1, head_.describe(column));
  }

  // Naming all columns of that type saves a run for each.
  [[nodiscard]] std::string remedy_for(std::size_t column, bool names_alike = true) const {
    constexpr std::size_t longest_list = 200;
    if (columns_.roles[column] != ColumnRole::feature) return "choose another column";
    if (columns_.for_a_model) return "correct it";
    std::string list = head_.option_value(column);
    for (std::size_t other = column + 1;
         names_alike && other < head_.width() && list.size() < longest_list; ++other) {
      if (types_[other] == types_[column] && columns_.roles[other] == ColumnRole::feature)
        list += "," + head_.option_value(other);
    }
    return fmt::format("leave it out with {} {}", columns_.ignore_option(), list);
  }

  [[noreturn]] void refuse_value(const TypedColumn& values, std::size_t row,
                                 std::size_t column) const {
    const std::string place = locate(row, column);
    if (values.is_missing(row)) {
      fail<InputError>("{}: a value is missing; {}, or {}", place,
                       columns_.of_a_factor
                           ? "fill it in"
                           : spell_options("leave out such rows with @drop_missing"),
                       remedy_for(column, false));
    }
    if (!values.is_text()) fail<InputError>("{}: the value is infinite; correct it", place);
    fail<InputError>("{}: {} is text, not a number; {}", place,
                     excerpt(values.levels()[values.code(row)]),
                     columns_.of_a_factor ? remedy_for(column, types_[column] == "text")
                                          : advice_on_mixture(head_, columns_, column));
  }

  std::vector<std::string> types_;
  const ReadRequest& request_;
  LabelledData& data_;
  TableHead head_;
  TableColumns columns_;
  Categories categories_;
  KeptColumns kept_;
  /// The columns that have a role.
  std::vector<std::size_t> used_;
  Element element_ = Element::float32;
  ByteSink features_;
  TypedLabels labels_;
  std::size_t rows_ = 0;
  std::size_t lacking_labels_ = 0;
  /// Of the current batch.
  std::string path_;
  std::size_t first_row_ = 0;
};

}  // namespace

ParquetHead read_parquet_head(std::span<const std::string> paths, const ReadRequest& request) {
  ParquetHead head;
  std::vector<std::string> question{"parquet columns"};
  question.insert(question.end(), paths.begin(), paths.end());
  ask_supplier(paths.front(), question, [&](Fields fields) {
    require_sound_answer(fields.size() == 2);
    const std::string name(as_text(fields[0]));
    const bool is_constant = as_text(fields[1]) == "constant key";
    if (is_constant && !is_named(name, request)) return;
    head.names.push_back(name);
    head.types.emplace_back(is_constant ? "key" : as_text(fields[1]));
  });
  if (head.names.empty()) fail<InputError>("{} has no columns; check what wrote it", paths.front());
  return head;
}

LabelledData read_parquet(const InputParts& parts, const ReadRequest& request) {
  LabelledData data{.name = request.input_name.empty() ? name_of(parts) : request.input_name};
  refuse_idle_options(data.name, request.options, DataFormat::parquet);
  std::vector<std::string> paths;
  paths.reserve(parts.size());
  for (const Content& part : parts) paths.push_back(part.name);
  const ParquetHead head =
      request.parquet_head != nullptr ? *request.parquet_head : read_parquet_head(paths, request);
  ParquetRows rows(head, request, data);
  for (const Content& part : parts) rows.read(part);
  rows.finish();
  data.guesses.push_back(fmt::format("{}: Parquet", data.name));
  return data;
}

}  // namespace firstk
