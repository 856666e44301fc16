#include "lib/sections/section_store.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/base/random.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/text_data.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/sections/section_labels.h"
#include "lib/sections/section_reader.h"
#include "lib/wire/packing.h"

namespace firstk {
namespace {

void require_sense(bool holds) {
  if (!holds) throw WireError("an order does not fit the input that it names");
}

std::string name_of(const SectionFiles& section) {
  if (section.size() == 1) return section.front().path;
  return fmt::format("one of the parts from {} to {}", section.front().path, section.back().path);
}

RowScan scan_of(const Examples& examples) {
  return [&examples](const auto& visit) {
    source_of(examples.features)->for_each_piece([&](std::size_t first, const Block& piece) {
      visit(examples.slice({first, first + piece.rows}));
    });
  };
}

Block encode_features(Block block, const Encoding& encoding) {
  const Shape& shape = encoding.shape;
  require_sense(block.sparse ? block.cols <= shape.cols
                             : block.cols == shape.cols && !shape.sparse);
  block.cols = shape.cols;
  Source source = converted(source_of(std::move(block)), shape.element, shape.sparse);
  if (!encoding.kept_columns.empty()) {
    require_sense(shape.sparse && std::ranges::max(encoding.kept_columns) < shape.cols);
    const std::vector<std::uint32_t> kept(encoding.kept_columns.begin(),
                                          encoding.kept_columns.end());
    source = with_only_columns(source, kept);
  }
  return source->read_all();
}

void require_fit(const Basis& basis, const Examples& examples) {
  require_sense(!basis.identity && Formulation{basis}.suits(examples.features.cols + 1));
}

}  // namespace

void SectionStore::learn(const InputNote& note) {
  const std::string& kind = note.content.kind;
  if (std::exchange(notes_[kind], note.number) == note.number) return;
  if (kind == InputPlan::kind) {
    plan_ = unpack<InputPlan>(note.content);
    require_sense(std::ranges::none_of(plan_.sections, &SectionFiles::empty));
    while (!held_.empty()) forget(held_.begin()->first);
    side_.reset();
  } else if (kind == SectionIndex::kind) {
    index_ = unpack<SectionIndex>(note.content);
  } else if (kind == Reweighting::kind) {
    reweighting_ = unpack<Reweighting>(note.content);
  } else if (kind == ProbeVector::kind) {
    probe_ = unpack<ProbeVector>(note.content);
  } else {
    encoding_ = unpack<Encoding>(note.content);
    for (auto& [section, held] : held_) held.examples.reset();
    const Lock lock(mutex_);
    std::erase_if(ready_, [](const auto& entry) { return entry.first.second != 0; });
  }
}

ErrandDone SectionStore::run(const Errand& errand) {
  const Packed& order = errand.order;
  ErrandDone done;
  if (order.kind == PlanRequest::kind) {
    done.result =
        pack(with_unchanged_inputs([&] { return plan_input(unpack<PlanRequest>(order)); }));
    return done;
  }
  std::erase(borrowed_, errand.section);
  const auto run_as = [&]<class Pass>(const Pass& /*kind*/) {
    if (order.kind == Pass::kind) done.result = pack(run(errand.section, unpack<Pass>(order)));
    return order.kind == Pass::kind;
  };
  if (run_as(SurveyPass{}) || run_as(LabelPass{}) || run_as(ColumnPass{}) || run_as(MomentPass{}) ||
      run_as(CrossProductPass{}) || run_as(LongestRowPass{}) || run_as(StrataPass{}) ||
      run_as(TargetPass{}) || run_as(NormPass{}) || run_as(RightProbePass{}) ||
      run_as(LeftProbePass{}))
    return done;

  const Examples all = examples_of(errand.section);
  std::vector<Examples> sample{all.slice({0, 0})};
  for (const std::size_t row : sampled_rows(errand.section, unpack<SamplePass>(order)))
    sample.push_back(all.slice({row, row + 1}));
  done.rows = stack_examples(sample);
  return done;
}

std::optional<Examples> SectionStore::ready_rows(const RowsRequest& request) const {
  const Lock lock(mutex_);
  const RowRun& run = request.run;
  const auto found = ready_.find({run.section, request.encoding});
  if (found == ready_.end()) return std::nullopt;
  require_sense(run.begin <= run.end && run.end <= found->second.rows());
  return found->second.slice({run.begin, run.end});
}

void SectionStore::publish(std::size_t section, std::uint64_t encoding, const Examples& rows) {
  const Lock lock(mutex_);
  ready_[{section, encoding}] = rows;
}

void SectionStore::forget(std::size_t section) {
  held_.erase(section);
  const Lock lock(mutex_);
  ready_.erase(ready_.lower_bound({section, 0}), ready_.lower_bound({section + 1, 0}));
}

bool SectionStore::serves(const RowsRequest& request) const {
  const auto note = notes_.find(Encoding::kind);
  const bool knows_encoding = note != notes_.end() && note->second == request.encoding;
  return (request.encoding == 0 || knows_encoding) && notes_.contains(SectionIndex::kind) &&
         (request.is_for_substitute || held_.contains(request.run.section));
}

Examples SectionStore::rows(const RowsRequest& request) {
  // A worker may take over a lost one's own rows and its copies at the same time.
  constexpr std::size_t most_borrowed = 2;
  const RowRun& run = request.run;
  if (request.is_for_substitute) {
    std::erase(borrowed_, run.section);
  } else if (!held_.contains(run.section) && std::ranges::count(borrowed_, run.section) == 0) {
    if (borrowed_.size() == most_borrowed) {
      forget(borrowed_.front());
      borrowed_.erase(borrowed_.begin());
    }
    borrowed_.push_back(run.section);
  }
  const Examples all =
      request.encoding != 0 ? encoded(run.section) : Examples{features_of(run.section)};
  require_sense(run.begin <= run.end && run.end <= all.rows());
  Examples rows = all.slice({run.begin, run.end});
  if (std::ranges::count(borrowed_, run.section) == 0) return rows;
  // A slice would keep the whole section in memory.
  return stack_examples(std::array{rows, all.slice({0, 0})});
}

SectionStore::Held& SectionStore::read(std::size_t section) {
  require_sense(section < plan_.sections.size());
  if (held_.contains(section)) return held_.at(section);
  const std::optional<SectionCopy> copy = std::exchange(arrived_, std::nullopt);
  const bool has_arrived = copy && copy->section == section;
  if (plan_.input_kind == InputKind::sent && !has_arrived) throw SectionWanted(section);
  Held held{has_arrived ? take_section(plan_, section, copy->rows) : read_section(plan_, section)};
  held.checksum = checksum_of(held.rows);
  return held_.emplace(section, std::move(held)).first->second;
}

SectionStore::Held& SectionStore::with_labels(std::size_t section) {
  Held& held = read(section);
  if (held.checksum != index_.checksums.at(section)) {
    forget(section);
    refuse_difference(name_of(plan_.sections[section]));
  }
  if (held.has_side_files) return held;
  LabelledData& rows = held.rows;
  const LabelledData& side = side_files(rows.layout);
  const auto own_part = [&](const SpoolVector<double>& all) {
    SpoolVector<double> own;
    const std::size_t first = index_.first_file_row.at(section);
    for (std::size_t row = first; row < index_.first_file_row.at(section + 1); ++row) {
      if (rows.dropped.empty() || !rows.dropped.at(row - first)) own.push_back(all.at(row));
    }
    return own;
  };
  if (!side.labels.values.empty())
    rows.labels = {own_part(side.labels.values), side.labels.text, side.labels.spellings};
  if (!side.weights.empty()) rows.weights = own_part(side.weights);
  if (!rows.layout.levels.empty()) {
    DataLayout whole = rows.layout;
    whole.levels = index_.levels;
    rows.features =
        source_of(FeatureMap(rows.layout).renumbered(rows.features->read_all(), FeatureMap(whole)));
  }
  held.has_side_files = true;
  publish(section, 0, {rows.features->read_all()});
  return held;
}

const LabelledData& SectionStore::side_files(const DataLayout& layout) {
  if (side_) return *side_;
  require_sense(!index_.first_file_row.empty());
  LabelledData side = with_unchanged_inputs([&] {
    LabelledData all{.name = plan_.name, .layout = {.column_roles = layout.column_roles}};
    all.features = source_of(dense_block(Element::float64, index_.first_file_row.back(), 0, {}));
    read_side_files(plan_.options, plan_.label_range, all);
    return all;
  });
  side_checksum_ = checksum_of(side);
  return side_.emplace(std::move(side));
}

Examples SectionStore::examples_of(std::size_t section) {
  return reweighting_.applied_to(encoded(section), index_.first_row.at(section));
}

const Examples& SectionStore::encoded(std::size_t section) {
  Held& held = with_labels(section);
  if (held.examples) return *held.examples;
  if (side_checksum_ != encoding_.side_checksum)
    refuse_difference(fmt::format("the file of labels or weights of {}", plan_.name));
  const LabelledData& rows = held.rows;
  const std::size_t count = rows.features->shape().rows;
  require_sense(rows.labels.values.empty() || rows.labels.values.size() == count);
  const Examples& examples = held.examples.emplace(
      Examples{encode_features(rows.features->read_all(), encoding_),
               rows.labels.values.empty() ? Bytes::adopt(std::vector<double>(count))
                                          : encode_section_labels(rows, encoding_),
               Bytes::adopt(std::vector(rows.weights.begin(), rows.weights.end())),
               Bytes::adopt(std::vector(rows.offsets.begin(), rows.offsets.end()))});
  publish(section, notes_[std::string(Encoding::kind)], examples);
  return examples;
}

std::vector<std::size_t> SectionStore::sampled_rows(std::size_t section, SamplePass pass) const {
  const Strata strata{index_.first_row.back(), pass.rows};
  require_sense(strata.count > 0 && strata.count <= strata.rows);
  const RowRange own = index_.rows_of(section);
  std::vector<std::size_t> rows;
  for (std::size_t index = strata.of_row(own.begin); strata.at(index).begin < own.end; ++index) {
    const RowRange stratum = strata.at(index);
    const std::size_t row = stratum.begin + Random{pass.seed, index}.below(stratum.size());
    if (row >= own.begin && row < own.end) rows.push_back(row - own.begin);
  }
  return rows;
}

SectionFacts SectionStore::run(std::size_t section, SurveyPass /*pass*/) {
  const Held& held = read(section);
  const LabelledData& rows = held.rows;
  const Block features = rows.features->read_all();
  SectionFacts facts{.shape = {rows.features->shape()},
                     .entries = features.entries(),
                     .file_rows = std::max(features.rows, rows.dropped.size()),
                     .checksum = held.checksum,
                     .has_labels = rows.labels.values.size() == features.rows,
                     .has_string_labels = rows.labels.are_strings,
                     .has_offsets = !rows.offsets.empty(),
                     .layout = {rows.layout},
                     .warnings = rows.warnings,
                     .guesses = rows.guesses,
                     .points = rows.points,
                     .mixture = rows.labels.mixture};
  if (section == 0) return facts;
  facts.layout.column_names = facts.guesses = {};
  if (!FeatureMap(rows.layout).has_categories()) facts.layout.column_roles.clear();
  return facts;
}

LabelFacts SectionStore::run(std::size_t section, const LabelPass& pass) {
  const LabelledData& rows = with_labels(section).rows;
  LabelFacts facts = survey_labels(rows, pass, reweighting_, index_.first_row.at(section));
  facts.side_checksum = side_checksum_;
  if (section == 0) facts.warnings = side_files(rows.layout).warnings;
  return facts;
}

UsedColumns SectionStore::run(std::size_t section, ColumnPass /*pass*/) {
  const Block features = features_of(section);
  std::vector<bool> is_used(features.cols);
  for (const std::uint32_t column : features.columns.as<std::uint32_t>()) is_used[column] = true;
  UsedColumns used;
  for (std::size_t column = 0; column < is_used.size(); ++column) {
    if (is_used[column]) used.columns.push_back(column);
  }
  return used;
}

SectionMoments SectionStore::run(std::size_t section, MomentPass /*pass*/) {
  const Examples examples = examples_of(section);
  const MomentSums all = sum_moments(examples.features, scan_of(examples));
  SectionMoments moments{all.targets};
  moments.targets.row_of_least += index_.first_row.at(section);
  for (std::size_t column = 0; column < all.features.size(); ++column) {
    if (all.features[column].weight == 0) continue;
    moments.columns.push_back(column);
    moments.sums.push_back(all.features[column]);
  }
  return moments;
}

Numbers SectionStore::run(std::size_t section, const CrossProductPass& pass) {
  const Examples examples = examples_of(section);
  require_fit(pass.basis, examples);
  CrossProducts products;
  for (const std::size_t row : sampled_rows(section, pass.sample))
    products.add(pass.basis, examples.features.slice({row, row + 1}), examples.weight(row));
  Numbers numbers{{products.weight}};
  const std::size_t size = products.matrix.empty() ? 0 : examples.features.cols;
  for (std::size_t j = 0; j < size; ++j) {
    std::ranges::copy(std::span(products.matrix).subspan(j * size, j + 1),
                      std::back_inserter(numbers.values));
  }
  return numbers;
}

Numbers SectionStore::run(std::size_t section, const LongestRowPass& pass) {
  const Examples examples = examples_of(section);
  require_fit(pass.basis, examples);
  return {{longest_row(pass.basis, scan_of(examples))}};
}

Numbers SectionStore::run(std::size_t section, StrataPass pass) {
  const Examples examples = examples_of(section);
  const Strata strata{index_.first_row.back(), pass.strata};
  require_sense(strata.count > 0 && strata.rows > 0);
  const RowRange own = index_.rows_of(section);
  Numbers numbers;
  for (std::size_t index = strata.of_row(own.begin); strata.at(index).begin < own.end; ++index) {
    const Examples part = examples.slice({std::max(strata.at(index).begin, own.begin) - own.begin,
                                          std::min(strata.at(index).end, own.end) - own.begin});
    double weight = 0;
    for (std::size_t row = 0; row < part.rows(); ++row) weight += part.weight(row);
    numbers.values.push_back(static_cast<double>(part.features.entries()));
    numbers.values.push_back(weight);
  }
  return numbers;
}

Numbers SectionStore::run(std::size_t section, RightProbePass pass) {
  Numbers numbers = run_pass(pass, features_of(section), probe_);
  if (pass.adds_offsets)
    add_scaled(1, std::span<const double>(with_labels(section).rows.offsets), numbers.values);
  return numbers;
}

Numbers SectionStore::run(std::size_t section, const TargetPass& pass) {
  const LabelledData& rows = with_labels(section).rows;
  const Bytes labels = encode_section_labels(rows, pass.encoding);
  Numbers numbers{{labels.as<double>().begin(), labels.as<double>().end()}};
  numbers.values.insert(numbers.values.end(), rows.weights.begin(), rows.weights.end());
  return numbers;
}

}  // namespace firstk
