#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "firstk/data_format.h"
#include "lib/io/supplier/parquet.h"

// Workers read an input in sections. A section is a few small parts, or a range of a large one.
//
// The dialect of a text is guessed from its first lines, the head. A worker reads a section as if
// it were the part that follows the head, and drops the head's rows afterwards. So all sections
// have one dialect, and the readers need no second set of rules.

namespace firstk {

/// ReadOptions in a form that can cross the wire.
struct SentOptions : ReadOptions {
  static auto fields(auto& m) {
    return std::tie(m.label, m.labels, m.ignore, m.drop_missing, m.weights, m.parts, m.format,
                    m.separator, m.decimal, m.header, m.skip_lines, m.index_base, m.encoding,
                    m.offset, m.exposure, m.categorical, m.hash);
  }
};

struct FileRange {
  std::string path;
  /// Of an archive. For a partition, it is the supplier's handle.
  std::string member;
  std::uint64_t file_bytes = 0;
  /// In a text, these offsets lie between rows. A .npy file's rows are cut in the same proportion.
  /// For the master's own rows, these three count rows.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Of the whole file: see PartFacts.
  std::uint64_t glance = 0;

  [[nodiscard]] bool is_whole() const { return begin == 0 && end == file_bytes; }
  static auto fields(auto& m) {
    return std::tie(m.path, m.member, m.file_bytes, m.begin, m.end, m.glance);
  }
};

using SectionFiles = std::vector<FileRange>;

std::uint64_t bytes_in(const SectionFiles& section);

struct HeadPart {
  std::string name;
  std::string text;
  static auto fields(auto& m) { return std::tie(m.name, m.text); }
};

enum class InputKind : std::uint8_t {
  text,
  matrix,
  parquet,
  /// Those of a Dask or Ray collection.
  partitions,
  /// Rows that the master has in memory, and sends to whoever asks.
  sent,
  last = sent,
};

/// What an input is read for, which decides whether it needs labels.
enum class InputUse : std::uint8_t {
  training,
  /// A table has labels, and a matrix file may.
  any,
  unlabelled,
  /// See ReadRequest::of_a_factor.
  factor,
  last = factor,
};

struct InputPlan {
  static constexpr std::string_view kind = "input plan";

  /// What messages call the input.
  std::string name;
  InputKind input_kind = InputKind::text;
  InputUse use = InputUse::training;
  SentOptions options;
  /// In the order of their rows. The first one contains the head.
  std::vector<SectionFiles> sections;
  std::uint64_t bytes = 0;
  /// Of a text.
  std::vector<HeadPart> head;
  /// The head's rows without, and with, those that lack a value.
  std::uint64_t head_rows = 0;
  std::uint64_t head_file_rows = 0;
  /// Set where some sections would take the labels for numbers.
  bool has_text_labels = false;
  ParquetHead parquet_head;
  /// See ReadRequest for these two.
  LabelRange label_range = LabelRange::any;
  std::vector<std::uint64_t> numeric_columns;

  /// For a section that starts with so many rows of the head. It refers to the plan.
  [[nodiscard]] ReadRequest request(std::size_t rows_of_head) const;

  static auto fields(auto& m) {
    return std::tie(m.name, m.input_kind, m.use, m.options, m.sections, m.bytes, m.head,
                    m.head_rows, m.head_file_rows, m.has_text_labels, m.parquet_head, m.label_range,
                    m.numeric_columns);
  }
};

struct PlanRequest {
  static constexpr std::string_view kind = "plan request";
  using Result = InputPlan;

  std::string path;
  SentOptions options;
  std::uint64_t workers = 1;
  InputUse use = InputUse::training;
  /// A quoted field may span lines. With this, a large table is scanned for quotes from its start,
  /// so that no cut falls inside one. Without it, such a cut makes the section above it fail.
  bool follows_quotes = false;
  /// The full path of the weights, for the case that they name no column.
  std::string weights_file;
  /// See ReadRequest for these two.
  LabelRange label_range = LabelRange::any;
  std::vector<std::uint64_t> numeric_columns;

  static auto fields(auto& m) {
    return std::tie(m.path, m.options, m.workers, m.use, m.follows_quotes, m.weights_file,
                    m.label_range, m.numeric_columns);
  }
};

/// Lists the parts, reads the head and cuts the sections. Throws InputError.
InputPlan plan_input(const PlanRequest& request);

/// The size of each section, for an input of so many bytes.
std::uint64_t section_bytes(std::uint64_t bytes, std::uint64_t workers, std::uint64_t largest);

struct PartFacts {
  std::uint64_t bytes = 0;
  /// A checksum of blocks from all along a file, and of all of a small one. For a URL, it is that
  /// of the version that its server gives.
  std::uint64_t glance = 0;
};

/// Throws InputError, also for a file that cannot be read more than once.
PartFacts describe_part(const std::string& path);

}  // namespace firstk
