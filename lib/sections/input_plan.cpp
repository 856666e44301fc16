#include "lib/sections/input_plan.h"

#include <algorithm>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/common/signature.h"
#include "lib/io/common/text.h"
#include "lib/io/common/text_data.h"
#include "lib/io/matrix_file.h"
#include "lib/io/supplier/urls.h"
#include "lib/io/table/dialect.h"
#include "lib/io/table/table_fields.h"
#include "lib/io/table/table_sample.h"

namespace firstk {
namespace {

// Each section parses the head again, and is the least that another worker can take over.
constexpr std::uint64_t smallest_section = 256U << 10U;
constexpr std::uint64_t largest_section = 32U << 20U;

/// The whole file, or else some whole lines or a header, where a URL has more than so many bytes.
Content load_start(const FileRange& file, const std::string& encoding, std::size_t bytes) {
  if (is_url(file.path) && file.file_bytes > bytes && file.member.empty() && encoding.empty()) {
    const Bytes start = read_start(file.path, bytes);
    const std::string_view text = as_text(start);
    if (signature_of(text) == Signature::npy) return {file.path, start};
    const std::size_t last_end = text.find_last_of("\r\n");
    if (is_plain_text(start) && !is_parquet(text) && last_end != std::string_view::npos)
      return {.name = file.path, .bytes = start.slice(0, last_end + 1), .last_byte = bytes};
  }
  return load_part(file.path, file.member, encoding);
}

/// Where the line after the one at this offset starts.
std::uint64_t next_line_at_url(const FileRange& file, std::uint64_t offset) {
  for (std::size_t bytes = std::size_t{1} << 14U;; bytes *= 8) {
    const Bytes window = read_url(file.path, offset, offset + bytes);
    const std::string_view text = as_text(window);
    const auto length =
        static_cast<std::size_t>(skip_line(text.data(), text.data() + text.size()) - text.data());
    if (length < bytes) return offset + length;
  }
}

class InputPlanner {
 public:
  explicit InputPlanner(const PlanRequest& request) : request_(request) {
    plan_.options = request.options;
    plan_.use = request.use;
  }

  InputPlan plan() && {
    plan_.label_range = request_.label_range;
    plan_.numeric_columns = request_.numeric_columns;
    check_order_of_parts(request_.path, request_.options);
    list_files();
    read_head();
    for (const std::string& side : {plan_.options.labels, plan_.options.weights}) {
      if (side.starts_with('/') && names_input(side))
        std::ranges::for_each(resolve_input(side).files, describe_part);
    }
    target_ = section_bytes(plan_.bytes, request_.workers, largest_section);
    for (std::size_t index = 0; index < files_.size(); ++index) add_file(index);
    return std::move(plan_);
  }

 private:
  void list_files() {
    std::vector<std::string> names = std::exchange(plan_.options.parts, {});
    names.insert(names.begin(), request_.path);
    InputParts named;
    for (const std::string& name : names) {
      const InputPaths input = resolve_input(name);
      for (const std::string& path : input.files) {
        const auto [bytes, glance] = describe_part(path);
        files_.push_back({path, input.member, bytes, 0, bytes, glance});
        named.push_back({path});
        plan_.bytes += bytes;
      }
    }
    plan_.name = name_of(named);
    const auto empty = std::ranges::find(files_, 0, &FileRange::file_bytes);
    const auto is_text = [](const FileRange& file) {
      const Bytes start = read_start(file.path, signature_bytes);
      return is_plain_text(start) && !is_parquet(as_text(start));
    };
    if (empty != files_.end() && !std::ranges::all_of(files_, is_text))
      refuse_foreign(empty->path, {});
  }

  void read_head() {
    InputParts parts;
    std::size_t wanted_bytes = std::size_t{1} << 19U;
    for (bool is_enough = false; !is_enough && head_files_ < files_.size();) {
      Content part = load_start(files_[head_files_++], plan_.options.encoding, wanted_bytes);
      if (part.bytes.size() == 0) continue;
      parts.push_back(std::move(part));
      if (is_matrix_file(parts)) {
        plan_.input_kind = InputKind::matrix;
        plan_.options.weights = request_.weights_file;
        return;
      }
      if (parts.front().is_parquet) return read_columns();
      is_enough = take_head(parts);
      if (is_enough || parts.back().last_byte == UINT64_MAX) continue;
      // The head goes on beyond what has been fetched of this part.
      parts.pop_back();
      --head_files_;
      wanted_bytes *= 8;
    }
    if (parts.empty()) refuse_foreign(files_.front().path, {});
    const LabelledData head = parse_head();
    plan_.head_rows = head.features->shape().rows;
    plan_.head_file_rows = head.dropped.size();
    if (head.layout.format != "table") separator_.reset();
  }

  void read_columns() {
    std::vector<std::string> paths(files_.size());
    std::ranges::transform(files_, paths.begin(), &FileRange::path);
    plan_.input_kind = InputKind::parquet;
    plan_.parquet_head = read_parquet_head(paths, plan_.request(0));
    const std::string& file = request_.weights_file;
    const bool is_column =
        std::ranges::count(plan_.parquet_head.names, folded(plan_.options.weights), folded) > 0;
    if (!file.empty() && !is_column && names_input(file)) plan_.options.weights = file;
  }

  /// Settles whether the weights are a column or a file. A column wins.
  LabelledData parse_head() {
    InputParts parts;
    for (const HeadPart& part : plan_.head)
      parts.push_back({part.name, Bytes(std::as_bytes(std::span(part.text)))});
    ReadRequest request = plan_.request(0);
    const std::string& file = request_.weights_file;
    if (file.empty() || !names_input(file)) return read_parts(parts, request);
    try {
      LabelledData head = read_parts(parts, request);
      if (std::ranges::count(head.layout.column_roles, "weight") > 0) return head;
    } catch (const InputError&) {
      // The name is no column, or the error comes again below.
      request.options.weights.clear();
    }
    request.options.weights = plan_.options.weights = file;
    return read_parts(parts, request);
  }

  /// Returns whether the parts go on beyond the head.
  bool take_head(InputParts parts) {
    // Joining the parts copies them, and no head is this long.
    constexpr std::size_t longest_head = 64U << 20U;
    Bytes& last = parts.back().bytes;
    if (parts.size() > 1) last = last.slice(0, std::min(last.size(), longest_head));
    const TextFile file = open_text(std::move(parts));
    const Dialect dialect(plan_.options, file.text);
    const std::string_view body = dialect.without_preamble(file.text);
    separator_ = sample_table(file, body, dialect).separator;
    const char* stop = end_of_sample(body);
    // A part that the head cut off among its titles would seem to have no header.
    const std::string_view latest = dialect.without_preamble(file.parts.back().text);
    if (stop > file.parts.back().text.data()) stop = std::max(stop, end_of_sample(latest));
    stop = FieldCursor(body, *separator_).row_boundary(stop);
    plan_.head.clear();
    for (const TextFile::Part& part : file.parts) {
      if (part.text.data() >= stop || part.text.empty()) continue;
      const auto size = static_cast<std::size_t>(stop - part.text.data());
      plan_.head.push_back({part.path, std::string(part.text.substr(0, size))});
    }
    return stop != file.text.data() + file.text.size();
  }

  void add_file(std::size_t index) {
    const FileRange& file = files_[index];
    const bool is_in_head = index < head_files_;
    const std::vector<std::uint64_t> cuts = cuts_in(file, index + 1 == head_files_);
    // A matrix file is a section of its own, so that a message can name its rows.
    const bool joins =
        !plan_.sections.empty() && plan_.input_kind != InputKind::matrix &&
        (is_in_head || (cuts.size() == 2 && plan_.sections.back().back().is_whole() &&
                        bytes_in(plan_.sections.back()) + (file.file_bytes / 2) <= target_));
    for (std::size_t cut = 0; cut + 1 < cuts.size(); ++cut) {
      if (cut > 0 || !joins) plan_.sections.emplace_back();
      plan_.sections.back().push_back(
          {file.path, file.member, file.file_bytes, cuts[cut], cuts[cut + 1], file.glance});
    }
  }

  /// Ascending offsets, of which the first is 0 and the last is the file's size.
  [[nodiscard]] std::vector<std::uint64_t> cuts_in(const FileRange& file, bool ends_head) const {
    const std::uint64_t size = file.file_bytes;
    const std::uint64_t count = (size + (target_ / 2)) / target_;
    if (count < 2 || !file.member.empty()) return {0, size};
    const bool is_far = is_url(file.path) && !request_.follows_quotes;
    const Bytes content = is_far ? read_start(file.path, signature_bytes) : map_file(file.path);
    const std::string_view text = as_text(content);
    const bool is_binary = signature_of(text) == Signature::npy || is_parquet(text);
    const bool is_text = !is_binary && is_plain_text(content) && plan_.options.encoding.empty();
    if ((!is_far && text.size() != size) || (!is_binary && !is_text)) return {0, size};

    const std::size_t head =
        ends_head && is_text && !plan_.head.empty() ? plan_.head.back().text.size() : 0;
    std::vector<std::uint64_t> cuts{0};
    for (std::uint64_t index = 1; index < count; ++index) {
      std::uint64_t cut = std::max(size / count * index, head);
      if (is_text) cut = is_far ? next_line_at_url(file, cut) : next_row(text, cuts.back(), cut);
      if (cut > cuts.back() && cut < size) cuts.push_back(cut);
    }
    cuts.push_back(size);
    return cuts;
  }

  /// Where the row after the one at this offset starts. `previous` is the start of some row.
  [[nodiscard]] std::uint64_t next_row(std::string_view text, std::uint64_t previous,
                                       std::uint64_t offset) const {
    const char* cut = skip_line(text.data() + offset, text.data() + text.size());
    if (separator_ && request_.follows_quotes && cut > text.data() + previous) {
      cut = FieldCursor(without_byte_order_mark(text.substr(previous)), *separator_)
                .row_boundary(cut);
    }
    return static_cast<std::uint64_t>(cut - text.data());
  }

  const PlanRequest& request_;
  InputPlan plan_;
  std::vector<FileRange> files_;
  /// How many of them the head reaches into.
  std::size_t head_files_ = 0;
  /// Of a table.
  std::optional<char> separator_;
  std::uint64_t target_ = 0;
};

}  // namespace

std::uint64_t bytes_in(const SectionFiles& section) {
  std::uint64_t bytes = 0;
  for (const FileRange& range : section) bytes += range.end - range.begin;
  return bytes;
}

ReadRequest InputPlan::request(std::size_t rows_of_head) const {
  const bool may_lack_labels = use == InputUse::any && input_kind == InputKind::matrix;
  return {.options = options,
          .unlabelled = use >= InputUse::unlabelled || may_lack_labels,
          .of_a_factor = use == InputUse::factor,
          .input_name = name,
          .input_bytes = bytes,
          .rows_of_head = rows_of_head,
          .has_text_labels = has_text_labels,
          .parquet_head = &parquet_head,
          .label_range = label_range,
          .numeric_columns = numeric_columns};
}

std::uint64_t section_bytes(std::uint64_t bytes, std::uint64_t workers, std::uint64_t largest) {
  const std::uint64_t share = bytes / std::max<std::uint64_t>(workers, 1);
  return std::max(smallest_section, share / (1 + (share / largest)));
}

PartFacts describe_part(const std::string& path) {
  constexpr std::size_t blocks = 16;
  constexpr std::size_t block_bytes = 4096;
  if (is_url(path)) {
    const UrlFacts facts = describe_url(path);
    return {facts.bytes, fingerprint(facts.version)};
  }
  require_readable(path);
  std::error_code error;
  PartFacts facts{std::filesystem::file_size(path, error)};
  if (error) {
    fail<InputError>("{} is not a file that can be read twice; save it, or give @read_on='master'",
                     path);
  }
  const Bytes file = map_file(path);
  if (file.size() <= blocks * block_bytes) return {facts.bytes, fingerprint(file.view())};
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t offset = (file.size() - block_bytes) * block / (blocks - 1);
    facts.glance = fingerprint(file.view().subspan(offset, block_bytes), facts.glance);
  }
  return facts;
}

InputPlan plan_input(const PlanRequest& request) { return InputPlanner(request).plan(); }

}  // namespace firstk
