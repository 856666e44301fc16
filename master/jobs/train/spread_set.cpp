#include "master/jobs/train/spread_set.h"

#include <algorithm>

#include "lib/base/fingerprint.h"
#include "lib/base/random.h"

namespace firstk {
namespace {

/// The rows are cut into equal runs, or strata, and a chunk is one or several of them.
///
/// Unless they must be mixed, chunk i is stratum i, so most rows stay where they were read. To mix
/// them, the strata are taken in groups of one for each partition, and each group is dealt out at
/// random. Every partition then has rows from all along the input, however that is sorted.
class StratifiedChunks final : public Chunks {
 public:
  StratifiedChunks(const TrainingSet& set, SpreadInput& input, const Request& request)
      : Chunks(set, request),
        input_(input),
        shape_(set.shape()),
        seed_(request.seed),
        ranges_(count()) {
    constexpr std::size_t fewest_groups = 128;
    const std::size_t each =
        request.mixes ? std::max<std::size_t>(1, fewest_groups / per_partition()) : 1;
    const Strata strata{set.rows(), each * count()};
    std::vector<std::vector<std::size_t>> of_chunk(count());
    if (request.mixes) {
      deal(request.partitions, each, of_chunk);
    } else {
      for (std::size_t chunk = 0; chunk < count(); ++chunk) of_chunk[chunk] = {chunk};
    }
    const std::vector<double> sizes = measure(strata);
    for (std::size_t chunk = 0; chunk < count(); ++chunk) {
      for (const std::size_t index : of_chunk[chunk]) {
        ranges_[chunk].push_back(strata.at(index));
        add_rows(strata.at(index).size(), static_cast<std::size_t>(sizes[2 * index]),
                 sizes[(2 * index) + 1]);
      }
      end_chunk();
    }
  }

  [[nodiscard]] Examples sample(std::size_t count) const override {
    return input_.sample({count, seed_});
  }
  // A sample crosses the master's link.
  [[nodiscard]] double most_sampled() const override { return 1e5; }

  Examples read(std::size_t /*chunk*/) override { return {without_rows(shape_)}; }
  [[nodiscard]] bool are_loaded() const override { return true; }
  [[nodiscard]] std::vector<WorkerId> owners() const override { return input_.owners(); }
  Load load(std::size_t chunk, WorkerId worker) override {
    Load order = input_.order_for(worker, ranges_[chunk], true);
    if (splits().count > 0) order.splits = splits().within(ranges_[chunk]);
    return order;
  }

 private:
  void deal(std::size_t partitions, std::size_t each,
            std::vector<std::vector<std::size_t>>& of_chunk) const {
    constexpr std::uint64_t deal_stream = 0x6465616c;
    for (std::size_t group = 0; group < each * per_partition(); ++group) {
      const std::vector<std::size_t> order =
          Random{seed_, deal_stream, group}.permutation(partitions);
      for (std::size_t partition = 0; partition < partitions; ++partition) {
        // Each partition starts at its own place, so that the workers do not all ask one reader.
        const std::size_t start = partition * per_partition() / partitions;
        const std::size_t place = ((group / each) + per_partition() - start) % per_partition();
        of_chunk[(partition * per_partition()) + place].push_back((group * partitions) +
                                                                  order[partition]);
      }
    }
  }

  /// The entries and the weight of each stratum.
  [[nodiscard]] std::vector<double> measure(const Strata& strata) const {
    std::vector<double> sizes(2 * strata.count);
    const std::vector<Numbers> sections = input_.run(StrataPass{strata.count});
    for (std::size_t section = 0; section < sections.size(); ++section) {
      std::size_t next = 2 * strata.of_row(input_.index().first_row[section]);
      for (const double value : sections[section].values) sizes.at(next++) += value;
    }
    return sizes;
  }

  SpreadInput& input_;
  Shape shape_;
  std::uint64_t seed_;
  std::vector<std::vector<RowRange>> ranges_;
};

}  // namespace

SpreadSet::SpreadSet(SpreadInput& input, const SpreadInput::LabelSummary& summary,
                     const EncodedLabels& labels, bool is_for_function)
    : TrainingSet({input.name(), input.layout(), input.shape(), input.entries(), summary.weight,
                   input.has_offsets(), is_for_function},
                  labels),
      input_(input),
      side_checksum_(summary.side_checksum) {
  Encoding encoding = summary.encoding(classes());
  encoding.shape = {shape()};
  encoding.has_signs = loss_function().label == LossFunction::Label::sign;
  if (may_drop_columns() && entries() > 0) {
    const std::vector<std::uint32_t>& kept = drop_unused_columns(input.used_columns());
    encoding.kept_columns.assign(kept.begin(), kept.end());
  }
  input.set_encoding(encoding);
}

MomentSums SpreadSet::moment_sums() const {
  const auto add = [](MomentSums& all, const SectionMoments& section) {
    all.targets.merge(section.targets);
    for (std::size_t i = 0; i < section.sums.size(); ++i)
      all.features.at(section.columns.at(i)).merge(section.sums[i]);
  };
  return input_.fold(MomentPass{}, cols() * (sizeof(ColumnSums) + sizeof(std::uint64_t)),
                     MomentSums{{}, std::vector<ColumnSums>(cols())}, add);
}

CrossProducts SpreadSet::cross_products(const Basis& basis, std::size_t count) const {
  const auto add = [&](CrossProducts& all, const Numbers& section) {
    all.weight += section.values.at(0);
    std::size_t next = 1;
    for (std::size_t j = 0; j < cols() && section.values.size() > 1; ++j) {
      for (std::size_t k = 0; k <= j; ++k)
        all.matrix[(j * cols()) + k] += section.values.at(next++);
    }
  };
  return input_.fold(CrossProductPass{basis, {count}}, cols() * cols() * sizeof(double) / 2,
                     CrossProducts{std::vector<double>(cols() * cols())}, add);
}

double SpreadSet::longest_row(const Basis& basis) const {
  double longest = 0;
  for (const Numbers& section : input_.run(LongestRowPass{basis}))
    longest = std::max(longest, section.values.at(0));
  return longest;
}

std::unique_ptr<Chunks> SpreadSet::cut(const Chunks::Request& request) const {
  return std::make_unique<StratifiedChunks>(*this, input_, request);
}

JobFacts SpreadSet::describe() const {
  const Reweighting& changes = input_.reweighting();
  const std::uint64_t of_weights = fingerprint(std::as_bytes(std::span(changes.class_weights)),
                                               fingerprint(changes.selected, side_checksum_));
  return {{"the data", input_.describe(of_weights)}};
}

}  // namespace firstk
