#include "lib/io/supplier/partition.h"

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/numpy/npy_dtype.h"
#include "lib/io/supplier/frame.h"
#include "lib/io/supplier/typed_column.h"

namespace firstk {
namespace {

/// The rows, the columns, the dtype, and a Block's three arrays.
constexpr std::size_t block_fields = 6;

Block block_in(const std::string& name, Fields fields) {
  const Element element = find_npy_dtype(name, as_text(fields[2])).element;
  Block block{{number_in(fields[0]), number_in(fields[1]), element, fields[5].size() > 0},
              fields[3],
              fields[4],
              fields[5]};
  require_sound_answer(block.well_formed());
  return block;
}

void refuse_unless(bool is_good, const std::string& name, std::size_t row, std::string_view fault) {
  if (is_good) return;
  fail<InputError>("{}, row {}: {}; correct it, or leave the row out", name, row + 1, fault);
}

}  // namespace

// The answer has a message with the features, and then one each for any labels, weights and
// offsets. The features are a block, or the word "frame", the rows and the columns.
LabelledData read_partition(const std::string& name, const std::string& handle) {
  LabelledData data{.name = name};
  ask_supplier(name, {"partition", handle}, [&](Fields fields) {
    if (fields.size() > 2 && as_text(fields[0]) == "frame")
      return read_frame(fields.subspan(2), number_in(fields[1]), nullptr, data);
    require_sound_answer(fields.size() == (data.features ? 1 + TypedColumn::fields : block_fields));
    if (!data.features) {
      data.features = source_of(block_in(name, fields));
      return;
    }
    const std::size_t rows = data.features->shape().rows;
    const TypedColumn column(fields.subspan(1), rows);
    if (as_text(fields[0]) == "weights") {
      data.weights.reserve(rows);
      for (std::size_t row = 0; row < rows; ++row) {
        const double weight = data.weights.emplace_back(column.number(row));
        refuse_unless(std::isfinite(weight) && weight >= 0, name, row,
                      "the weight is missing, negative or no finite number");
      }
      return;
    }
    if (as_text(fields[0]) == "offsets") {
      for (std::size_t row = 0; row < rows; ++row) {
        refuse_unless(std::isfinite(data.offsets.emplace_back(column.number(row))), name, row,
                      "the offset is missing or no finite number");
      }
      return;
    }
    TypedLabels labels;
    labels.begin(column);
    const std::function<std::string()> place = [&] { return name; };
    for (std::size_t row = 0; row < rows; ++row) {
      refuse_unless(!column.is_missing(row) && !std::isinf(column.number(row)), name, row,
                    "the label is missing or infinite");
      labels.add(column, row, place);
    }
    data.labels = std::move(labels).finish(false);
  });
  require_sound_answer(data.features != nullptr);
  return data;
}

}  // namespace firstk
