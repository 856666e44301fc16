#pragma once

#include <optional>

#include "lib/io/common/doubts.h"
#include "lib/matrix/probes.h"
#include "lib/model/reweighting.h"
#include "lib/model/row_sums.h"
#include "lib/sections/input_plan.h"

// What a master tells the workers about an input that they read, and the passes that it asks of
// each section. SectionStore carries them out.

namespace firstk {

struct SentLayout : DataLayout {
  static auto fields(auto& m) {
    return std::tie(m.format, m.index_base, m.column_names, m.column_roles, m.levels, m.hash_bits);
  }
};

struct SentShape : Shape {
  static auto fields(auto& m) { return std::tie(m.rows, m.cols, m.element, m.sparse); }
};

/// What the first reading of a section found.
struct SectionFacts {
  static constexpr std::string_view kind = "section facts";

  SentShape shape;
  std::uint64_t entries = 0;
  /// With those that were dropped for a missing value.
  std::uint64_t file_rows = 0;
  std::uint64_t checksum = 0;
  bool has_labels = false;
  bool has_string_labels = false;
  bool has_offsets = false;
  SentLayout layout;
  std::vector<std::string> warnings;
  std::vector<std::string> guesses;
  PointEvidence points;
  MixtureEvidence mixture;

  static auto fields(auto& m) {
    return std::tie(m.shape, m.entries, m.file_rows, m.checksum, m.has_labels, m.has_string_labels,
                    m.has_offsets, m.layout, m.warnings, m.guesses, m.points, m.mixture);
  }
};

struct SurveyPass {
  static constexpr std::string_view kind = "survey";
  using Result = SectionFacts;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

/// Where each section's rows lie among all. The passes below need it.
struct SectionIndex {
  static constexpr std::string_view kind = "section index";

  /// These two have one more entry at the end, for the total.
  std::vector<std::uint64_t> first_row;
  std::vector<std::uint64_t> first_file_row;
  std::vector<std::uint64_t> checksums;
  /// Those of all sections together: see DataLayout.
  std::vector<std::vector<std::string>> levels;

  [[nodiscard]] RowRange rows_of(std::size_t section) const {
    return {first_row.at(section), first_row.at(section + 1)};
  }
  static auto fields(auto& m) {
    return std::tie(m.first_row, m.first_file_row, m.checksums, m.levels);
  }
};

struct DistinctLabel {
  /// See Labels. The spelling may be empty for a number.
  double value = 0;
  std::string spelling;
  double weight = 0;
  std::uint64_t rows = 0;
  static auto fields(auto& m) { return std::tie(m.value, m.spelling, m.weight, m.rows); }
};

struct LabelFacts {
  static constexpr std::string_view kind = "label facts";

  bool is_text = false;
  /// Whether `labels` lists them all. If not, they are numbers that cannot be classes.
  bool is_complete = true;
  std::vector<DistinctLabel> labels;
  double weight = 0;
  /// Of the files of labels and weights, which every worker reads whole.
  std::uint64_t side_checksum = 0;
  std::vector<std::string> warnings;

  static auto fields(auto& m) {
    return std::tie(m.is_text, m.is_complete, m.labels, m.weight, m.side_checksum, m.warnings);
  }
};

struct LabelPass {
  static constexpr std::string_view kind = "labels";
  using Result = LabelFacts;

  /// The fit's, where it has been given.
  std::optional<std::string> loss;
  static auto fields(auto& m) { return std::tie(m.loss); }
};

/// How the rows become the examples of one fit. The passes below need it too.
struct Encoding {
  static constexpr std::string_view kind = "encoding";

  /// Of all rows, with the columns that they have in the files.
  SentShape shape;
  /// Empty keeps all.
  std::vector<std::uint64_t> kept_columns;
  /// Empty where the labels are amounts.
  std::vector<std::string> classes;
  /// The number that each class is. Empty where they are text.
  std::vector<double> class_values;
  /// Whether two classes become -1 and 1, rather than 0 and 1.
  bool has_signs = false;
  std::uint64_t side_checksum = 0;

  static auto fields(auto& m) {
    return std::tie(m.shape, m.kept_columns, m.classes, m.class_values, m.has_signs,
                    m.side_checksum);
  }
};

struct UsedColumns {
  static constexpr std::string_view kind = "used columns";

  std::vector<std::uint64_t> columns;
  static auto fields(auto& m) { return std::tie(m.columns); }
};

/// Gives the columns in which sparse rows have entries.
struct ColumnPass {
  static constexpr std::string_view kind = "columns";
  using Result = UsedColumns;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct SectionMoments {
  static constexpr std::string_view kind = "section moments";

  TargetSums targets;
  /// The columns that have any weight, and their sums.
  std::vector<std::uint64_t> columns;
  std::vector<ColumnSums> sums;
  static auto fields(auto& m) { return std::tie(m.targets, m.columns, m.sums); }
};

struct MomentPass {
  static constexpr std::string_view kind = "moments";
  using Result = SectionMoments;
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Numbers {
  static constexpr std::string_view kind = "numbers";

  std::vector<double> values;
  static auto fields(auto& m) { return std::tie(m.values); }
};

/// All rows are cut into so many runs of equal length.
struct Strata {
  std::uint64_t rows = 0;
  std::uint64_t count = 1;

  [[nodiscard]] RowRange at(std::size_t index) const {
    return {index * rows / count, (index + 1) * rows / count};
  }
  /// The first that ends beyond this row.
  [[nodiscard]] std::size_t of_row(std::size_t row) const {
    return (((row + 1) * count) - 1) / rows;
  }
};

/// A sample has one random row from each of so many strata.
struct SamplePass {
  static constexpr std::string_view kind = "sample";

  std::uint64_t rows = 0;
  std::uint64_t seed = 0;
  static auto fields(auto& m) { return std::tie(m.rows, m.seed); }
};

/// Gives the sample's weight, and then the lower triangle of its CrossProducts.
struct CrossProductPass {
  static constexpr std::string_view kind = "cross products";
  using Result = Numbers;

  Basis basis;
  SamplePass sample;
  static auto fields(auto& m) { return std::tie(m.basis, m.sample); }
};

/// Gives one number: see longest_row.
struct LongestRowPass {
  static constexpr std::string_view kind = "longest row";
  using Result = Numbers;

  Basis basis;
  static auto fields(auto& m) { return std::tie(m.basis); }
};

/// Gives the entries and the weight that the section has in each stratum, from that of its first
/// row on.
struct StrataPass {
  static constexpr std::string_view kind = "strata";
  using Result = Numbers;

  std::uint64_t strata = 1;
  static auto fields(auto& m) { return std::tie(m.strata); }
};

// The passes below take the features as they were read, and need no Encoding note.

/// Gives each row's label, as this encoding has it, and then any weights.
struct TargetPass {
  static constexpr std::string_view kind = "targets";
  using Result = Numbers;

  Encoding encoding;
  static auto fields(auto& m) { return std::tie(m.encoding); }
};

/// Gives the norm of each row, and for sparse rows then the entries of each. Or else it gives the
/// norm of each column.
struct NormPass {
  static constexpr std::string_view kind = "norms";
  using Result = Numbers;

  bool of_columns = false;
  static auto fields(auto& m) { return std::tie(m.of_columns); }
};

/// The note that a RightProbePass needs. It has a number for each column of the input.
struct ProbeVector {
  static constexpr std::string_view kind = "probe vector";

  std::vector<double> values;
  static auto fields(auto& m) { return std::tie(m.values); }
};

/// Gives the section's rows times that vector.
struct RightProbePass {
  static constexpr std::string_view kind = "right probe";
  using Result = Numbers;

  ProbeArithmetic arithmetic = ProbeArithmetic::real;
  bool adds_offsets = false;
  static auto fields(auto& m) { return std::tie(m.arithmetic, m.adds_offsets); }
};

/// Gives the weighted sum of the section's rows. Without weights, it gives nothing.
struct LeftProbePass {
  static constexpr std::string_view kind = "left probe";
  using Result = Numbers;

  ProbeArithmetic arithmetic = ProbeArithmetic::real;
  std::vector<double> weights;
  static auto fields(auto& m) { return std::tie(m.arithmetic, m.weights); }
};

}  // namespace firstk
