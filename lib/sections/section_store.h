#pragma once

#include <map>
#include <memory>

#include "lib/base/mutex.h"
#include "lib/io/labelled_data.h"
#include "lib/sections/matrix_passes.h"
#include "lib/wire/input_messages.h"

namespace firstk {

/// Thrown for a section whose rows must first come from the master.
struct SectionWanted : std::exception {
  explicit SectionWanted(std::size_t wanted) : section(wanted) {}
  std::size_t section;
};

/// The sections of one input that a worker has read. Its methods throw InputError for a file that
/// is missing, malformed or changed, and WireError for an order that makes no sense.
class SectionStore {
 public:
  /// Takes an InputPlan, a SectionIndex, an Encoding, a Reweighting or a ProbeVector.
  void learn(const InputNote& note);
  /// Takes what SectionWanted has asked for.
  void take(SectionCopy copy) { arrived_ = std::move(copy); }

  /// Carries out a PlanRequest, or a pass over a section, which it then keeps.
  ErrandDone run(const Errand& errand);

  /// The rows, if they are ready. Alone among the methods, any thread may call it at any time.
  [[nodiscard]] std::optional<Examples> ready_rows(const RowsRequest& request) const;
  /// Whether it has the notes that these rows need, and either has the rows or is their substitute.
  [[nodiscard]] bool serves(const RowsRequest& request) const;
  /// Of the sections that it reads only for this, and not as their substitute, it keeps the last
  /// two. The rows are not reweighted. Without an encoding they have only their features, as read.
  Examples rows(const RowsRequest& request);

 private:
  struct Held {
    LabelledData rows;
    std::uint64_t checksum = 0;
    bool has_side_files = false;
    /// Under the current encoding.
    std::optional<Examples> examples;
  };

  Held& read(std::size_t section);
  void forget(std::size_t section);
  void publish(std::size_t section, std::uint64_t encoding, const Examples& rows);
  /// These also compare the section with its first reading.
  Held& with_labels(std::size_t section);
  const Examples& encoded(std::size_t section);
  Examples examples_of(std::size_t section);
  Block features_of(std::size_t section) { return with_labels(section).rows.features->read_all(); }
  const LabelledData& side_files(const DataLayout& layout);
  [[nodiscard]] std::vector<std::size_t> sampled_rows(std::size_t section, SamplePass pass) const;

  SectionFacts run(std::size_t section, SurveyPass pass);
  LabelFacts run(std::size_t section, const LabelPass& pass);
  UsedColumns run(std::size_t section, ColumnPass pass);
  SectionMoments run(std::size_t section, MomentPass pass);
  Numbers run(std::size_t section, const CrossProductPass& pass);
  Numbers run(std::size_t section, const LongestRowPass& pass);
  Numbers run(std::size_t section, StrataPass pass);
  Numbers run(std::size_t section, const TargetPass& pass);
  Numbers run(std::size_t section, NormPass pass) { return run_pass(pass, features_of(section)); }
  Numbers run(std::size_t section, RightProbePass pass);
  Numbers run(std::size_t section, const LeftProbePass& pass) {
    return run_pass(pass, features_of(section));
  }

  /// The number of the latest note of each kind.
  std::map<std::string, std::uint64_t, std::less<>> notes_;
  InputPlan plan_;
  SectionIndex index_;
  Encoding encoding_;
  Reweighting reweighting_;
  ProbeVector probe_;
  std::optional<SectionCopy> arrived_;
  std::map<std::size_t, Held> held_;
  /// Those in `held_` that no pass has asked for, the oldest first.
  std::vector<std::size_t> borrowed_;
  std::optional<LabelledData> side_;
  std::uint64_t side_checksum_ = 0;
  mutable Mutex mutex_;
  /// By section, and by the encoding as a RowsRequest gives it.
  std::map<std::pair<std::size_t, std::uint64_t>, Examples> ready_ FIRSTK_GUARDED_BY(mutex_);
};

}  // namespace firstk
