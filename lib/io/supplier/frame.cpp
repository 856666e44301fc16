#include "lib/io/supplier/frame.h"

#include "lib/base/fail.h"
#include "lib/io/categories/categories.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/chunks.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/text.h"
#include "lib/io/supplier/typed_column.h"
#include "lib/io/table/text_columns.h"

namespace firstk {

namespace {

/// Throws InputError.
std::string_view role_of_strings(const TypedColumn& column, const std::string& place) {
  const std::string* number = nullptr;
  const std::string* text = nullptr;
  for (const std::string& level : column.levels()) {
    const std::string*& first = parse_real(level) ? number : text;
    if (first == nullptr && !is_missing(level)) first = &level;
  }
  if (text == nullptr) return number == nullptr ? undecided_role : "feature";
  if (number == nullptr && !is_like_an_amount(*text)) return "category";
  fail<InputError>("{} has {} such as {}; make it a column of numbers, or use astype('category')",
                   place, number == nullptr ? "amounts as text," : "numbers, and also text",
                   excerpt(*text));
}

}  // namespace

void read_frame(Fields columns, std::size_t rows, const DataLayout* model, LabelledData& data) {
  require_sound_answer(columns.size() % TypedColumn::fields == 0);
  const std::size_t width = columns.size() / TypedColumn::fields;
  Categories categories(width, model, std::nullopt);
  std::vector<TypedColumn> all;
  all.reserve(width);
  data.layout.format = "table";
  for (std::size_t position = 0; position < width; ++position) {
    const Fields fields = columns.subspan(position * TypedColumn::fields);
    TypedColumn& column = all.emplace_back(fields, rows);
    const bool is_ordered = as_text(fields[0]) == "ordered";
    std::string_view role = column.is_text() ? "category" : "feature";
    if (column.is_text() && !is_ordered) {
      const std::vector<std::string>& names = data.layout.column_names;
      role = role_of_strings(column, fmt::format("column {} of {}",
                                                 names.empty() ? std::to_string(position + 1)
                                                               : excerpt(names.at(position)),
                                                 data.name));
    }
    data.layout.column_roles.emplace_back(role);
    if (!is_category_role(role)) continue;
    categories.add(position, is_ordered);
    column.code_by(categories.coder(position));
  }
  const SpoolBuffer cells(rows * width * sizeof(double));
  constexpr std::size_t height = 4096;
  for_each_in_parallel((rows + height - 1) / height, [&](std::size_t block) {
    for (std::size_t position = 0; position < width; ++position) {
      for (std::size_t row = block * height; row < std::min(rows, (block + 1) * height); ++row)
        cells.as<double>()[(row * width) + position] = all[position].number(row);
    }
  });
  categories.finish(dense_block(Element::float64, rows, width, cells.bytes()), data);
}

}  // namespace firstk
