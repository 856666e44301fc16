#include "master/jobs/train/local_set.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fingerprint.h"
#include "lib/base/input_watch.h"
#include "lib/base/option_names.h"
#include "lib/base/random.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/checkpoint/checkpointer.h"
#include "master/jobs/matmul/suspect.h"

namespace firstk {
namespace {

constexpr std::uint64_t shuffle_stream = 0x73687566666c65;

/// Each `run` of consecutive rows stays together.
SpoolVector<std::size_t> shuffled_rows(std::size_t rows, std::size_t run, std::uint64_t seed) {
  Random random{seed, shuffle_stream};
  SpoolVector<std::size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = rows / run; left > 1; --left) {
    const std::size_t other = random.below(left);
    for (std::size_t i = 0; i < run; ++i)
      std::swap(order[((left - 1) * run) + i], order[(other * run) + i]);
  }
  return order;
}

// Runs are quicker to gather than single rows. Many of them in a chunk still even out its size.
std::size_t rows_in_a_run(const LocalSet& set, const Chunks::Request& request, std::size_t chunks) {
  constexpr std::size_t fewest_runs = 64;
  if (request.mixes || request.takes_batches) return 1;
  return std::clamp<std::size_t>(set.rows() / chunks / fewest_runs, 1, 256);
}

std::uint32_t checksum_of_row(const Block& dense, std::size_t row) {
  const std::size_t size = dense.cols * size_of(dense.element);
  return static_cast<std::uint32_t>(fingerprint(dense.values.view().subspan(row * size, size)));
}

double total_weight_of(const LabelledData& data) {
  if (data.weights.empty()) return static_cast<double>(data.features->shape().rows);
  return std::accumulate(data.weights.begin(), data.weights.end(), 0.0);
}

}  // namespace

LocalSet::LocalSet(const LabelledData& data, EncodedLabels labels)
    : TrainingSet({data.name, data.layout, data.features->shape(), data.features->entries(),
                   total_weight_of(data), !data.offsets.empty()},
                  labels),
      data_(data),
      features_(converted(data.features, shape().element, true)),
      targets_{dense_block(Element::float64, rows(), 0, {}), std::move(labels.values).into_bytes(),
               SpoolVector<double>(data.weights).into_bytes(),
               SpoolVector<double>(data.offsets).into_bytes()} {
  if (may_drop_columns()) {
    std::vector<bool> used(given_cols());
    std::size_t count = 0;
    features_->for_each_piece([&](std::size_t /*first_row*/, const Block& piece) {
      if (keeps_all_columns_for(count)) return;
      for (const std::uint32_t column : piece.columns.as<std::uint32_t>()) {
        count += used[column] ? 0 : 1;
        used[column] = true;
      }
    });
    const std::vector<std::uint32_t>& kept = drop_unused_columns(used);
    if (cols() < given_cols()) features_ = with_only_columns(features_, kept);
  }
  // Reading makes a file known to the InputWatch.
  std::ignore = features_->read({0, 0});
  if (!shape().sparse && has_mapped_inputs()) checksums_ = SpoolVector<std::uint32_t>(rows());
}

void LocalSet::require_unchanged() const {
  if (has_changed_) refuse_changed(name());
}

RowScan LocalSet::scan() const {
  return [this](const auto& visit) {
    features_->for_each_piece([&](std::size_t first_row, const Block& piece) {
      const RowRange range{first_row, first_row + piece.rows};
      // The first pass takes the checksums, while it has the rows in the cache.
      for (; noted_ < std::min(range.end, checksums_.size()); ++noted_)
        checksums_[noted_] = checksum_of_row(piece, noted_ - first_row);
      Examples examples = targets_.slice(range);
      examples.features = piece;
      visit(examples);
    });
  };
}

Examples LocalSet::gather(std::span<const std::size_t> rows, BufferPool& pool) const {
  Block features = features_->gather(rows, pool);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < noted_ && checksum_of_row(features, i) != checksums_[rows[i]])
      has_changed_ = true;
  }
  return targets_.with_rows(std::move(features), rows);
}

MomentSums LocalSet::moment_sums() const { return sum_moments(shape(), scan()); }

void LocalSet::refuse_non_finite() const {
  features_->for_each_piece([&](std::size_t first_row, const Block& piece) {
    if (const std::optional<Entry> entry = find_non_finite(piece))
      refuse_entry(name(), {first_row + entry->row, given_column(entry->column), entry->value});
  });
}

CrossProducts LocalSet::cross_products(const Basis& basis, std::size_t count) const {
  Random random{0};
  CrossProducts products;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = count == rows() ? i : random.below(rows());
    products.add(basis, features_->read({row, row + 1}), weight(row));
  }
  return products;
}

double LocalSet::longest_row(const Basis& basis) const {
  return firstk::longest_row(basis, scan());
}

std::unique_ptr<Chunks> LocalSet::cut(const Chunks::Request& request) const {
  return std::make_unique<ShuffledChunks>(*this, request);
}

JobFacts LocalSet::describe() const {
  const auto describe_numbers = [](std::span<const double> numbers) {
    return describe_content(*source_of(
        dense_block(Element::float64, numbers.size(), 1, Bytes(std::as_bytes(numbers)))));
  };
  JobFacts facts{{"the data", describe_content(*data_.features)},
                 {"the labels", describe_numbers(data_.labels.values)}};
  if (!data_.weights.empty()) facts[flag_of("weights")] = describe_numbers(data_.weights);
  if (!data_.offsets.empty()) facts["the offsets or exposures"] = describe_numbers(data_.offsets);
  return facts;
}

ShuffledChunks::ShuffledChunks(const LocalSet& set, const Request& request)
    : Chunks(set, request),
      set_(set),
      order_(shuffled_rows(set.rows(), rows_in_a_run(set, request, count()), request.seed)) {
  const RowSource& features = set.features();
  // Reading the rows' sizes in their own order is several times quicker than in the shuffled one.
  SpoolVector<std::uint32_t> sizes(features.shape().sparse ? set.rows() : 0);
  for (std::size_t row = 0; row < sizes.size(); ++row)
    sizes[row] =
        static_cast<std::uint32_t>(features.entries_before(row + 1) - features.entries_before(row));
  for (std::size_t chunk = 0; chunk < count(); ++chunk) {
    for (const std::size_t row : rows(chunk))
      add_rows(1, sizes.empty() ? set.cols() : sizes[row], set.weight(row));
    end_chunk();
  }
}

std::span<const std::size_t> ShuffledChunks::rows(std::size_t first, std::size_t chunks) const {
  const std::size_t begin = first * order_.size() / count();
  return std::span(order_).subspan(begin, ((first + chunks) * order_.size() / count()) - begin);
}

Examples ShuffledChunks::read(std::size_t chunk) {
  Examples examples = set_.gather(rows(chunk), pool_);
  examples.splits = splits().roles_of(rows(chunk));
  return examples;
}

Examples ShuffledChunks::sample(std::size_t count) const {
  BufferPool pool;
  return set_.gather(std::span(order_).first(count), pool);
}

}  // namespace firstk
