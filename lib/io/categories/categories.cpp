#include "lib/io/categories/categories.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/chunks.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

constexpr std::uint32_t no_feature = UINT32_MAX;
/// The feature of each code of one column. Empty for numbers, and where codes are hashes.
using FeaturesOfCodes = std::vector<std::uint32_t>;

FeaturesOfCodes features_of_codes(std::span<const std::string> coded,
                                  const FeatureMap::Column& column) {
  std::unordered_map<std::string_view, std::uint32_t> known;
  for (std::size_t k = 0; k < column.levels.size(); ++k)
    known.emplace(column.levels[k], static_cast<std::uint32_t>(column.first + k));
  FeaturesOfCodes features;
  for (const std::string& level : coded) {
    const auto found = known.find(level);
    features.push_back(found == known.end() ? no_feature : found->second);
  }
  return features;
}

/// Empty where no row has a level that lacks its feature.
std::string describe_unseen(std::span<const std::string> coded, const FeaturesOfCodes& features,
                            std::span<const std::size_t> rows) {
  std::size_t count = 0;
  const std::string* first = nullptr;
  for (std::size_t code = 0; code < coded.size(); ++code) {
    if (features[code] != no_feature || rows[code] == 0) continue;
    count += rows[code];
    if (first == nullptr || coded[code] < *first) first = &coded[code];
  }
  if (first == nullptr) return {};
  return fmt::format("a level that the model has not seen in {} row{}, such as {}", count,
                     count == 1 ? "" : "s", first->empty() ? "a missing value" : excerpt(*first));
}

/// Writes the entries of one row after the other.
struct EntryWriter {
  const FeatureMap& map;
  std::span<const FeaturesOfCodes> features;
  double* values;
  std::uint32_t* columns;
  std::vector<std::size_t> hashed;

  /// Returns how many it has.
  std::size_t add_row(std::span<const double> cells) {
    std::size_t count = 0;
    const auto add = [&](std::size_t feature, double value) {
      columns[count] = static_cast<std::uint32_t>(feature);
      values[count++] = value;
    };
    hashed.clear();
    for (std::size_t position = 0; position < cells.size(); ++position) {
      const FeatureMap::Column& column = map.columns()[position];
      const double cell = cells[position];
      if (!column.is_category) {
        if (cell != 0) add(column.first, cell);
      } else if (features[position].empty()) {
        hashed.push_back(column.first + static_cast<std::uint32_t>(cell));
      } else if (const std::uint32_t feature = features[position][static_cast<std::uint32_t>(cell)];
                 feature != no_feature) {
        add(feature, 1);
      }
    }
    std::ranges::sort(hashed);
    for (std::size_t i = 0; i < hashed.size(); ++i) {
      if (i == 0 || hashed[i] != hashed[i - 1]) add(hashed[i], 0);
      values[count - 1] += 1;
    }
    values += count;
    columns += count;
    return count;
  }
};

Block sparse_rows_of(const Block& cells, const FeatureMap& map,
                     std::span<const FeaturesOfCodes> features) {
  constexpr std::size_t height = 16384;
  const SpoolBuffer value_memory(cells.entries() * sizeof(double));
  const SpoolBuffer column_memory(cells.entries() * sizeof(std::uint32_t));
  double* const values = value_memory.as<double>().data();
  std::uint32_t* const columns = column_memory.as<std::uint32_t>().data();
  SpoolVector<std::uint64_t> offsets(cells.rows + 1);
  std::vector<Slot> slots((cells.rows + height - 1) / height);
  for_each_in_parallel(slots.size(), [&](std::size_t index) {
    const std::size_t first = index * height * cells.cols;
    EntryWriter writer{map, features, values + first, columns + first};
    for (std::size_t row = index * height; row < std::min(cells.rows, (index + 1) * height); ++row)
      offsets[row + 1] = writer.add_row(cells.row<double>(row).values);
    slots[index] = {.first = first,
                    .used = static_cast<std::size_t>(writer.values - values) - first};
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return {{cells.rows, map.size(), Element::float64, true},
          value_memory.bytes().slice(0, close_gaps(slots, values) * sizeof(double)),
          column_memory.bytes().slice(0, close_gaps(slots, columns) * sizeof(std::uint32_t)),
          std::move(offsets).into_bytes()};
}

}  // namespace

Categories::Categories(std::size_t positions, const DataLayout* model, std::optional<int> hash_bits)
    : columns_(positions),
      model_(model),
      hash_bits_(model != nullptr ? model->hash_bits : hash_bits.value_or(0)) {
  if (hash_bits && (*hash_bits < 1 || *hash_bits > most_hash_bits))
    fail<InputError>("@hash is {}, and must be from 1 to {}", *hash_bits, most_hash_bits);
}

void Categories::add(std::size_t position, bool keeps_order) {
  columns_[position] = {std::make_unique<LevelCoder>(position, hash_bits_), keeps_order};
}

std::vector<std::vector<std::size_t>> Categories::rows_of_each_code(const Block& cells) const {
  std::vector<std::vector<std::size_t>> rows(columns_.size());
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; hash_bits_ == 0 && position < rows.size(); ++position) {
    if (has(position))
      rows[positions.emplace_back(position)].resize(coder(position).levels().size());
  }
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const std::span<const double> own = cells.row<double>(row).values;
    for (const std::size_t position : positions)
      ++rows[position][static_cast<std::uint32_t>(own[position])];
  }
  return rows;
}

void Categories::finish(const Block& cells, LabelledData& data) const {
  data.features = source_of(cells);
  if (model_ == nullptr) data.layout.hash_bits = hash_bits_;
  if (std::ranges::none_of(columns_, [](const Column& each) { return each.coder != nullptr; }))
    return;
  const std::vector<std::vector<std::size_t>> rows = rows_of_each_code(cells);
  std::vector<std::vector<std::string>> coded(columns_.size());
  for (std::size_t position = 0; hash_bits_ == 0 && position < coded.size(); ++position) {
    if (!has(position)) continue;
    coded[position] = coder(position).levels();
    if (model_ != nullptr) continue;
    // A level of dropped rows alone is none.
    std::vector<std::string>& levels = data.layout.levels.emplace_back();
    for (std::size_t code = 0; code < coded[position].size(); ++code) {
      if (rows[position][code] > 0) levels.push_back(coded[position][code]);
    }
    if (!columns_[position].keeps_order) sort_levels(levels);
  }

  const FeatureMap map(model_ != nullptr ? *model_ : data.layout);
  std::vector<FeaturesOfCodes> features;
  for (std::size_t position = 0; position < coded.size(); ++position) {
    const FeatureMap::Column& column = map.columns().at(position);
    features.push_back(features_of_codes(coded[position], column));
    const std::string unseen = describe_unseen(coded[position], features.back(), rows[position]);
    if (unseen.empty()) continue;
    data.warnings.push_back(fmt::format("{}: {} has {}, which scores 0", data.name,
                                        excerpt(map.name_of(column)), unseen));
  }
  data.features = source_of(sparse_rows_of(cells, map, features));
}

}  // namespace firstk
