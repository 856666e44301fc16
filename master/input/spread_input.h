#pragma once

#include <any>

#include "firstk/loss.h"
#include "lib/io/labelled_data.h"
#include "lib/sections/passes.h"
#include "lib/wire/packing.h"
#include "master/input/errands.h"
#include "master/input/input_sources.h"

namespace firstk {

/// Rows that the workers have read, and keep for as long as the object lives. The master opens
/// none of their files.
class SpreadInput {
 public:
  enum class Serves : std::uint8_t {
    one_job,
    /// The master then remembers the results of passes, and the workers keep their copies.
    many_jobs,
  };

  /// Waits for the workers, and for them to read every section. Throws InputError.
  SpreadInput(Session& session, InputSource source, Serves serves = Serves::one_job);

  /// See Labels::are_strings.
  [[nodiscard]] bool has_string_labels() const { return has_string_labels_; }
  [[nodiscard]] bool has_labels() const { return has_labels_; }
  [[nodiscard]] bool has_offsets() const { return has_offsets_; }
  [[nodiscard]] const std::string& name() const { return plan_.name; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] const DataLayout& layout() const { return layout_; }
  [[nodiscard]] const SectionIndex& index() const { return index_; }
  [[nodiscard]] const Reweighting& reweighting() const { return reweighting_; }
  /// See DataRequest::owners.
  [[nodiscard]] const std::vector<WorkerId>& owners() const { return owners_; }
  /// What tells these rows from any others, with a checksum of what else counts.
  [[nodiscard]] std::string describe(std::uint64_t checksum) const;

  struct LabelSummary {
    /// One row for each distinct label, with the weight of all rows that have it. Of amounts it has
    /// only a few.
    LabelledData distinct;
    double weight = 0;
    std::uint64_t side_checksum = 0;

    /// One that numbers these classes, which are those of `distinct`. Empty ones keep amounts.
    [[nodiscard]] Encoding encoding(std::vector<std::string> classes) const;
  };
  /// One pass. The loss says whether the labels may be classes. Throws InputError.
  LabelSummary summarize_labels(std::optional<Loss> loss);

  /// Of sparse data: whether each column has entries. The first call may take a pass.
  const std::vector<bool>& used_columns();

  struct Targets {
    /// For a loss with classes, each is the index of one.
    std::vector<double> labels;
    /// As they were read. Empty where all are 1.
    std::vector<double> weights;
  };
  /// Of all rows. Throws InputError.
  Targets targets(Loss loss);

  /// These are for the passes and loads that follow.
  void set_encoding(const Encoding& encoding);
  void set_reweighting(Reweighting reweighting);

  /// A result for each section, of a pass that is part of a fit. Throws InputError.
  template <class Pass>
  std::vector<typename Pass::Result> run(const Pass& pass) {
    return results_of<Pass>(remembered_answers(pack(pass), std::is_same_v<Pass, LabelPass>));
  }
  /// For results of up to `bytes` each, which would together grow with the input. It holds only a
  /// few at a time, and calls `add(total, result)` in an order that no straggler changes.
  template <class Pass, class Total, class Add>
  Total fold(const Pass& pass, std::size_t bytes, Total total, const Add& add) {
    const Packed order = pack(pass);
    return std::any_cast<Total>(remembered(order, false, [&] {
      in_waves(order, bytes,
               [&](const Packed& result) { add(total, unpack<typename Pass::Result>(result)); });
      return std::move(total);
    }));
  }
  /// The same for any other pass, whose order may depend on the section.
  template <class MakePass>
  auto run_each(const MakePass& pass_for) {
    return results_of<decltype(pass_for(0))>(
        errands_.run([&](std::size_t section) { return pack(pass_for(section)); }, {}));
  }
  Examples sample(SamplePass pass);
  /// All rows times a vector.
  std::vector<double> times(std::vector<double> vector, ProbeArithmetic arithmetic,
                            bool adds_offsets = false);
  /// Throws RunError unless the workers' numbers for all rows come to this many.
  void require_rows(std::size_t count) const;

  /// The order by which a worker gets these ranges of all rows, as a chunk of a fit or else as they
  /// were read. It needs the session's lock.
  Load order_for(WorkerId worker, std::span<const RowRange> ranges, bool is_chunk);

 private:
  using Answers = std::vector<ErrandDone>;

  template <class Pass>
  static std::vector<typename Pass::Result> results_of(Answers answers) {
    std::vector<typename Pass::Result> results;
    for (ErrandDone& done : answers)
      results.push_back(unpack<typename Pass::Result>(std::exchange(done.result, {})));
    return results;
  }
  std::any remembered(const Packed& order, bool is_of_labels,
                      const std::function<std::any()>& find);
  Answers remembered_answers(const Packed& order, bool is_of_labels);
  void in_waves(const Packed& order, std::size_t bytes,
                const std::function<void(const Packed&)>& take);

  std::vector<SectionFacts> survey(InputFiles files);
  std::vector<SectionFacts> survey(const InputPartitions& partitions);
  std::vector<SectionFacts> survey(LabelledData rows);
  std::vector<SectionFacts> survey_plan(const std::vector<WorkerId>& readers);
  std::vector<SectionFacts> plan_and_survey(const PlanRequest& request);
  void merge(std::span<const SectionFacts> sections);
  void merge_shape(const SectionFacts& section, const std::string& part);
  void pass_on(LogLevel level, const std::vector<std::string>& lines);
  /// A worker that has these rows. Where the worker that wants them will keep them, it notes that.
  WorkerId origin_of(const RowRun& run, WorkerId wanting, bool is_kept);

  Session& session_;
  Master& master_;
  Serves serves_;
  InputPlan plan_;
  Errands errands_;
  std::vector<WorkerId> owners_;
  SectionIndex index_{{0}, {0}};
  Shape shape_;
  std::size_t entries_ = 0;
  bool has_labels_ = true;
  bool has_string_labels_ = false;
  bool has_offsets_ = false;
  DataLayout layout_;
  std::vector<bool> used_columns_;
  /// The number and the bytes of the latest Encoding note.
  std::uint64_t encoding_ = 0;
  std::string encoding_bytes_;
  Reweighting reweighting_;
  /// By their orders. Those about the labels hold under any encoding.
  std::map<std::string, std::any> label_answers_;
  std::map<std::string, std::any> answers_;
  /// The workers that have been told to keep a run, by its section and its ends.
  std::map<std::array<std::uint64_t, 3>, std::vector<Errands::Holder>> keepers_;
  std::set<std::string> warnings_;
};

}  // namespace firstk
