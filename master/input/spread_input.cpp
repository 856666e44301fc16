#include "master/input/spread_input.h"

#include <algorithm>
#include <numeric>

#include "lib/base/at_exit.h"
#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/text_data.h"
#include "lib/model/classes.h"
#include "lib/sections/agreement.h"
#include "lib/sections/section_labels.h"

namespace firstk {
namespace {

std::string bytes_of(const Packed& packed) {
  return packed.kind + std::string(as_text(packed.bytes));
}

/// Worker 0 where none is present.
WorkerId first_present(const Membership& members) {
  for (WorkerId worker = 0; worker < members.size(); ++worker) {
    if (members.present(worker)) return worker;
  }
  return 0;
}

}  // namespace

SpreadInput::SpreadInput(Session& session, InputSource source, Serves serves)
    : session_(session), master_(*session.lock()), serves_(serves), errands_(session) {
  merge(std::visit([&](auto& given) { return survey(std::move(given)); }, source));
  errands_.set_note(Errands::Note::index, pack(index_));
}

std::vector<SectionFacts> SpreadInput::survey(InputFiles files) {
  PlanRequest request = plan_request(std::move(files), session_.settings().workers);
  std::vector<SectionFacts> sections;
  try {
    sections = plan_and_survey(request);
  } catch (const InputError&) {
    const auto is_cut = [](const SectionFiles& section) { return !section.back().is_whole(); };
    if (plan_.head.empty() || std::ranges::none_of(plan_.sections, is_cut)) throw;
    request.follows_quotes = true;
    sections = plan_and_survey(request);
  }
  // That changes which rows lack a value, so the head has to be read again too.
  request.numeric_columns = columns_of_numbers(sections);
  if (!request.numeric_columns.empty()) sections = plan_and_survey(request);
  pass_on(LogLevel::warning, judge_sections(sections));
  if (!settle_guesses(sections, plan_)) return sections;
  errands_.set_note(Errands::Note::plan, pack(plan_));
  return run_each([](std::size_t) { return SurveyPass{}; });
}

std::vector<SectionFacts> SpreadInput::plan_and_survey(const PlanRequest& request) {
  session_.await_workers();
  session_.set_stage("reading", 0, 1);
  const WorkerId planner = first_present(session_.lock()->members());
  errands_.set_readers({planner});
  plan_ = run_each([&](std::size_t) { return request; }).front();
  if (plan_.sections.empty()) fail<RunError>("a worker found no parts in {}", request.path);
  return survey_plan(readers_in_order(plan_, session_.settings().workers));
}

std::vector<SectionFacts> SpreadInput::survey(const InputPartitions& partitions) {
  plan_ = plan_of(partitions);
  session_.await_workers();
  auto [readers, owners] =
      readers_of(partitions, plan_, session_.lock()->members(), session_.settings());
  owners_ = std::move(owners);
  if (session_.settings().tolerate > 0) {
    const std::vector<WorkerId> beside = workers_beside(partitions, session_.lock()->members());
    errands_.set_substitutes(beside);
  }
  std::vector<SectionFacts> sections = survey_plan(readers);
  if (const std::vector<std::uint64_t> mixed = columns_of_numbers(sections); !mixed.empty()) {
    fail<InputError>("feature {} of {} is text in only some partitions; give it one type in all",
                     mixed.front() + 1, name());
  }
  return sections;
}

std::vector<SectionFacts> SpreadInput::survey(LabelledData rows) {
  if (const Shape& given = rows.features->shape(); given.rows == 0 || given.cols == 0)
    fail<InputError>("{} has no rows or no columns; give it some", rows.name);
  plan_ = plan_of(rows, session_.settings().workers);
  DataLayout layout = rows.layout;
  errands_.serve([this, rows = std::move(rows)](std::size_t section) {
    return section_of(rows, plan_.sections[section].front());
  });
  session_.await_workers();
  std::vector<SectionFacts> sections =
      survey_plan(readers_in_order(plan_, session_.settings().workers));
  layout_ = std::move(layout);
  return sections;
}

std::vector<SectionFacts> SpreadInput::survey_plan(const std::vector<WorkerId>& readers) {
  session_.set_stage("reading", 0, 1);
  errands_.set_readers(readers);
  errands_.set_note(Errands::Note::plan, pack(plan_));
  {
    // The ports open while the workers read.
    const Session::Locked master = session_.lock();
    for (WorkerId worker = 0; worker < master->members().size(); ++worker)
      master->directory().find(worker);
  }
  return run_each([](std::size_t) { return SurveyPass{}; });
}

void SpreadInput::merge(std::span<const SectionFacts> sections) {
  // The master's own rows have all levels already.
  if (plan_.input_kind != InputKind::sent) {
    layout_ = merge_layouts(sections);
    index_.levels = layout_.levels;
  }
  shape_ = static_cast<const Shape&>(sections.front().shape);
  shape_.rows = 0;
  pass_on(LogLevel::detail, sections.front().guesses);
  for (const SectionFacts& section : sections) {
    merge_shape(section, plan_.sections[index_.checksums.size()].front().path);
    index_.first_row.push_back(shape_.rows);
    index_.first_file_row.push_back(index_.first_file_row.back() + section.file_rows);
    index_.checksums.push_back(section.checksum);
    has_string_labels_ = has_string_labels_ || section.has_string_labels;
    has_offsets_ = has_offsets_ || section.has_offsets;
    has_labels_ = has_labels_ && (section.has_labels || !plan_.options.labels.empty());
    pass_on(LogLevel::warning, section.warnings);
  }
  if (!index_.levels.empty()) shape_.cols = FeatureMap(layout_).size();
  for (const SectionFacts& section : sections)
    entries_ += shape_.sparse ? section.entries : section.shape.rows * shape_.cols;
  std::vector<std::string> warnings;
  report_dropped_rows(name(), index_.first_file_row.back(), shape_.rows, warnings);
  check_training_shape(name(), shape_);
  judge_categories(name(), layout_, shape_.rows, warnings);
  for (const std::string& line : warnings) session_.log(LogLevel::warning, line);
  session_.log(LogLevel::detail, fmt::format("{}: read by the workers in {} section{}", name(),
                                             sections.size(), sections.size() == 1 ? "" : "s"));
}

void SpreadInput::merge_shape(const SectionFacts& section, const std::string& part) {
  const Shape& more = section.shape;
  if (layout_.format != "libsvm" && index_.levels.empty() && more.cols != shape_.cols) {
    fail<InputError>("{} has {} columns, but {} has {}; give only the parts of one input", part,
                     more.cols, plan_.sections.front().front().path, shape_.cols);
  }
  // A section without rows says nothing of the type.
  if (shape_.rows == 0) shape_.element = more.element;
  if (more.rows > 0 && more.element != shape_.element) shape_.element = Element::float64;
  shape_ = {shape_.rows + more.rows, std::max(shape_.cols, more.cols), shape_.element,
            shape_.sparse && more.sparse};
}

// Each section repeats what the head gives cause for, and a fault may be in every one.
void SpreadInput::pass_on(LogLevel level, const std::vector<std::string>& lines) {
  constexpr std::size_t most_warnings = 10;
  for (const std::string& line : lines) {
    if (level != LogLevel::warning ||
        (warnings_.size() < most_warnings && warnings_.insert(line).second))
      session_.log(level, line);
  }
}

SpreadInput::LabelSummary SpreadInput::summarize_labels(std::optional<Loss> loss) {
  // Only a function can do without them.
  if (!has_labels_ && loss != Loss::custom)
    fail<InputError>("{} has no labels; give them where it is read or placed", name());
  LabelPass pass;
  if (loss) pass.loss = name_of(*loss);
  const std::vector<LabelFacts> sections = run(pass);
  pass_on(LogLevel::warning, sections.front().warnings);
  LabelSummary summary{merge_labels(plan_, sections), 0, sections.front().side_checksum};
  pass_on(LogLevel::warning, summary.distinct.warnings);
  for (const LabelFacts& section : sections) summary.weight += section.weight;
  if (reweighting_.class_weights.size() != summary.distinct.weights.size()) return summary;
  summary.weight = 0;
  for (std::size_t index = 0; index < reweighting_.class_weights.size(); ++index)
    summary.weight += summary.distinct.weights[index] *= reweighting_.class_weights[index];
  return summary;
}

const std::vector<bool>& SpreadInput::used_columns() {
  if (!used_columns_.empty()) return used_columns_;
  const bool has_levels = !index_.levels.empty();
  std::vector<bool> used(shape_.cols, has_levels);
  if (!has_levels) {
    in_waves(pack(ColumnPass{}), shape_.cols * sizeof(std::uint64_t), [&](const Packed& result) {
      for (const std::size_t column : unpack<UsedColumns>(result).columns) used.at(column) = true;
    });
  }
  return used_columns_ = std::move(used);
}

SpreadInput::Targets SpreadInput::targets(Loss loss) {
  set_reweighting({});
  const LabelSummary summary = summarize_labels(loss);
  const Labels& distinct = summary.distinct.labels;
  std::vector<std::string> classes;
  if (function_of(loss).has_classes()) {
    for (const double value : distinct.values)
      classes.push_back(distinct.text ? distinct.spellings.at(value) : "");
  } else {
    // This refuses text.
    encode_labels(summary.distinct, loss);
  }
  TargetPass pass{summary.encoding(std::move(classes))};
  const std::vector<Numbers> sections = run_each([&](std::size_t) { return pass; });
  Targets all;
  for (std::size_t section = 0; section < sections.size(); ++section) {
    const std::vector<double>& numbers = sections[section].values;
    const auto rows =
        static_cast<std::ptrdiff_t>(std::min(index_.rows_of(section).size(), numbers.size()));
    all.labels.insert(all.labels.end(), numbers.begin(), numbers.begin() + rows);
    all.weights.insert(all.weights.end(), numbers.begin() + rows, numbers.end());
  }
  require_rows(all.labels.size());
  return all;
}

Encoding SpreadInput::LabelSummary::encoding(std::vector<std::string> classes) const {
  Encoding made{.classes = std::move(classes), .side_checksum = side_checksum};
  if (!distinct.labels.text && !made.classes.empty())
    made.class_values.assign(distinct.labels.values.begin(), distinct.labels.values.end());
  return made;
}

std::string SpreadInput::describe(std::uint64_t checksum) const {
  return fmt::format("{}x{} with the checksum {:016x}, read by the workers", shape_.rows,
                     shape_.cols,
                     fingerprint(std::as_bytes(std::span(index_.checksums)), checksum));
}

void SpreadInput::set_encoding(const Encoding& encoding) {
  const Packed note = pack(encoding);
  if (std::exchange(encoding_bytes_, bytes_of(note)) == bytes_of(note)) return;
  encoding_ = errands_.set_note(Errands::Note::encoding, note);
  answers_.clear();
  keepers_.clear();
}

void SpreadInput::set_reweighting(Reweighting reweighting) {
  if (reweighting == reweighting_) return;
  if (reweighting.selected != reweighting_.selected) label_answers_.clear();
  answers_.clear();
  reweighting_ = std::move(reweighting);
  errands_.set_note(Errands::Note::reweighting, pack(reweighting_));
}

std::any SpreadInput::remembered(const Packed& order, bool is_of_labels,
                                 const std::function<std::any()>& find) {
  // A fit makes fewer passes than this.
  constexpr std::size_t most_remembered = 8;
  std::map<std::string, std::any>& known = is_of_labels ? label_answers_ : answers_;
  if (const auto found = known.find(bytes_of(order)); found != known.end()) return found->second;
  std::any outcome = find();
  if (known.size() == most_remembered) known.clear();
  if (is_of_labels || serves_ == Serves::many_jobs) known[bytes_of(order)] = outcome;
  return outcome;
}

SpreadInput::Answers SpreadInput::remembered_answers(const Packed& order, bool is_of_labels) {
  return std::any_cast<Answers>(remembered(
      order, is_of_labels, [&] { return errands_.run([&](std::size_t) { return order; }, {}); }));
}

// A wave takes sections from all along the input, so that every reader has a share.
void SpreadInput::in_waves(const Packed& order, std::size_t bytes,
                           const std::function<void(const Packed&)>& take) {
  constexpr std::size_t bytes_in_a_wave = 256U << 10U;
  const std::size_t workers = session_.settings().workers;
  const std::size_t in_a_wave = std::max(workers, bytes_in_a_wave / (bytes + 1));
  std::size_t waves = (plan_.sections.size() + in_a_wave - 1) / in_a_wave;
  // An engine may have dealt out its partitions in turn.
  while (std::gcd(waves, workers) != 1) ++waves;
  for (std::size_t wave = 0; wave < waves; ++wave) {
    for (const ErrandDone& done : errands_.run([&](std::size_t) { return order; }, {wave, waves}))
      take(done.result);
  }
}

std::vector<double> SpreadInput::times(std::vector<double> vector, ProbeArithmetic arithmetic,
                                       bool adds_offsets) {
  errands_.set_note(Errands::Note::probe, pack(ProbeVector{std::move(vector)}));
  const AtExit forget([&] { errands_.set_note(Errands::Note::probe, {}); });
  std::vector<double> product;
  product.reserve(shape_.rows);
  for (const Numbers& part :
       run_each([&](std::size_t) { return RightProbePass{arithmetic, adds_offsets}; }))
    product.insert(product.end(), part.values.begin(), part.values.end());
  require_rows(product.size());
  return product;
}

void SpreadInput::require_rows(std::size_t count) const {
  if (count == shape_.rows) return;
  fail<RunError>("a worker sent numbers that do not fit {}; check its program", name());
}

Examples SpreadInput::sample(SamplePass pass) {
  std::vector<Examples> parts;
  for (ErrandDone& done : remembered_answers(pack(pass), false)) {
    if (!done.rows || !done.rows->well_formed() ||
        (!parts.empty() && done.rows->features.slice({0, 0}) != parts[0].features.slice({0, 0})))
      fail<RunError>("a worker sent a sample that does not fit {}; check its program", name());
    parts.push_back(std::move(*done.rows));
  }
  return stack_examples(parts);
}

Load SpreadInput::order_for(WorkerId worker, std::span<const RowRange> ranges, bool is_chunk) {
  errands_.tell(worker);
  const auto address = [&](WorkerId id) {
    const Peer* peer = master_.directory().find(id);
    return peer != nullptr ? *peer : Peer{id};
  };
  Load load{.input = errands_.input(),
            .receiver = address(worker),
            .reading_seconds = errands_.longest_errand()};
  if (is_chunk) {
    load.encoding = encoding_;
    load.reweighting = reweighting_.within(ranges);
    load.keeps_runs = serves_ == Serves::many_jobs;
  }
  const std::vector<std::uint64_t>& firsts = index_.first_row;
  for (const RowRange& range : ranges) {
    for (std::size_t row = range.begin; row < range.end;) {
      const auto section =
          static_cast<std::size_t>(std::ranges::upper_bound(firsts, row) - firsts.begin()) - 1;
      const std::size_t end = std::min(range.end, firsts[section + 1]);
      RowRun& run =
          load.runs.emplace_back(RowRun{section, row - firsts[section], end - firsts[section]});
      run.reader = address(origin_of(run, worker, load.keeps_runs));
      if (const WorkerId other = errands_.substitute(section);
          other != any_worker && other != run.reader.id) {
        errands_.tell(other);
        run.substitute = address(other);
      }
      if (!master_.router().has_peers())
        load.patience = std::min(load.patience, errands_.local_patience(section));
      row = end;
    }
  }
  return load;
}

WorkerId SpreadInput::origin_of(const RowRun& run, WorkerId wanting, bool is_kept) {
  const Errands::Holder reader = errands_.reader(run.section);
  if (!is_kept) return reader.worker;
  std::vector<Errands::Holder>& keepers = keepers_[{run.section, run.begin, run.end}];
  std::erase_if(keepers, [&](const Errands::Holder& keeper) {
    return keeper.worker == wanting || !errands_.is_present(keeper);
  });
  const WorkerId origin =
      errands_.is_present(reader) || keepers.empty() ? reader.worker : keepers.front().worker;
  keepers.push_back(errands_.holder(wanting));
  return origin;
}

}  // namespace firstk
