#include "lib/sections/section_reader.h"

#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/base/input_watch.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/signature.h"
#include "lib/io/common/text_data.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/numpy/npy_dtype.h"
#include "lib/io/numpy/npy_header.h"
#include "lib/io/supplier/partition.h"
#include "lib/io/supplier/urls.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"

namespace firstk {
namespace {

Content text_part(std::string name, std::string_view text) {
  return {std::move(name), Bytes(std::as_bytes(std::span(text)))};
}

RowRange rows_in(const FileRange& range, std::size_t rows) {
  const auto row_at = [&](std::uint64_t offset) {
    const double part = static_cast<double>(offset) / static_cast<double>(range.file_bytes);
    return std::min(rows, static_cast<std::size_t>(part * static_cast<double>(rows)));
  };
  return {row_at(std::min(range.begin, range.end)), row_at(range.end)};
}

void require_size(const FileRange& range, std::uint64_t bytes) {
  if (bytes == range.file_bytes) return;
  fail<InputError>(
      "{} has {} bytes, but had {} when the job first saw it; give all machines the same file, "
      "and leave it unchanged",
      range.path, bytes, range.file_bytes);
}

void require_same_part(const FileRange& range) {
  const PartFacts facts = describe_part(range.path);
  require_size(range, facts.bytes);
  if (facts.glance != range.glance) refuse_difference(range.path);
  if (range.begin > range.end || range.end > range.file_bytes)
    fail<InputError>("{} has no such range of bytes", range.path);
}

Content fetch_lines(const FileRange& range) {
  constexpr std::uint64_t quickly_fetched = 4U << 20U;
  Content part{range.path, read_url(range.path, range.begin, range.end)};
  if (part.bytes.size() != range.end - range.begin) refuse_difference(range.path);
  if (range.begin == 0) return part;
  part.above = {range.begin,
                [range] { return count_lines(as_text(read_url(range.path, 0, range.begin))); },
                range.begin > quickly_fetched};
  return part;
}

Content load_range(const InputPlan& plan, const FileRange& range) {
  constexpr std::uint64_t quickly_counted = 256U << 20U;
  require_same_part(range);
  const bool is_lines = !range.is_whole() && plan.input_kind == InputKind::text;
  if (is_lines && is_url(range.path)) return fetch_lines(range);
  Content part = load_part(range.path, range.member, plan.options.encoding);
  std::tie(part.first_byte, part.last_byte) = std::pair(range.begin, range.end);
  if (range.is_whole() || part.is_parquet) return part;
  require_size(range, part.bytes.size());
  if (!is_lines) return part;
  part.above = {range.begin,
                [above = part.bytes.slice(0, range.begin)] { return count_lines(as_text(above)); },
                range.begin > quickly_counted};
  part.bytes = part.bytes.slice(range.begin, range.end - range.begin);
  return part;
}

/// A .npy file of only the rows in this range of one at a URL, and the number of the first.
/// Nothing where those rows do not lie side by side.
std::optional<std::pair<Content, std::size_t>> fetch_npy_rows(const FileRange& range) {
  constexpr std::size_t longest_header = std::size_t{1} << 17U;
  if (!is_url(range.path) || range.is_whole()) return std::nullopt;
  require_same_part(range);
  const Bytes start = read_start(range.path, longest_header);
  if (signature_of(as_text(start)) != Signature::npy) return std::nullopt;
  const NpyHeader header = read_npy_header(range.path, as_text(start));
  if (header.fortran_order || header.shape.size() != 2) return std::nullopt;
  const RowRange rows = rows_in(range, header.shape[0]);
  const std::size_t row_bytes =
      header.shape[1] * find_npy_dtype(range.path, header.dtype).item_size;
  ByteSink file;
  file.append(npy_header(header.dtype, fmt::format("{}, {}", rows.size(), header.shape[1])));
  file.append(as_text(read_url(range.path, header.data_offset + (rows.begin * row_bytes),
                               header.data_offset + (rows.end * row_bytes))));
  return std::pair(Content{range.path, std::move(file).finish()}, rows.begin);
}

InputParts load_section(const InputPlan& plan, std::size_t section) {
  InputParts parts;
  for (std::size_t index = 0; section > 0 && index < plan.head.size(); ++index)
    parts.push_back(text_part(plan.head[index].name, plan.head[index].text));
  for (const FileRange& range : plan.sections.at(section)) {
    Content part = load_range(plan, range);
    if (part.bytes.size() > 0) parts.push_back(std::move(part));
  }
  if (parts.empty()) refuse_foreign(plan.sections[section].at(0).path, {});
  // With a part after it, a last line without an end is noticed as it would be in the whole input.
  if (!plan.head.empty() && section + 1 < plan.sections.size()) {
    parts.push_back(text_part(parts.back().name, "\n"));
    parts.back().above.bytes = 1;
  }
  return parts;
}

template <class Items>
void drop_first(Items& items, std::size_t count) {
  items.erase(items.begin(),
              items.begin() + static_cast<std::ptrdiff_t>(std::min(count, items.size())));
}

/// Integers stay so only where a product may need them.
Block rows_to_keep(const InputPlan& plan, const Source& features, RowRange rows) {
  Element element = features->shape().element;
  if (element == Element::int64 && plan.use == InputUse::training) element = Element::float64;
  return converted(features, element, true)->read(rows);
}

LabelledData read_and_copy(const InputPlan& plan, std::size_t section) {
  const FileRange& first = plan.sections.at(section).front();
  const bool is_matrix = plan.input_kind == InputKind::matrix;
  const auto fetched = is_matrix ? fetch_npy_rows(first) : std::nullopt;
  InputParts parts = fetched ? InputParts{fetched->first} : load_section(plan, section);
  if (is_matrix_file(parts) != is_matrix ||
      parts.front().is_parquet != (plan.input_kind == InputKind::parquet)) {
    fail<InputError>(
        "{} is in another format than the first part; give only the parts of one input",
        first.path);
  }
  LabelledData data = read_parts(std::move(parts), plan.request(section > 0 ? plan.head_rows : 0));
  RowRange kept{0, data.features->shape().rows};
  if (is_matrix && !fetched) kept = rows_in(first, kept.end);
  if (plan.input_kind == InputKind::text && section > 0) {
    kept.begin = std::min<std::size_t>(plan.head_rows, kept.end);
    drop_first(data.labels.values, kept.begin);
    drop_first(data.weights, kept.begin);
    drop_first(data.offsets, kept.begin);
    drop_first(data.dropped, plan.head_file_rows);
  }
  const Block rows = rows_to_keep(plan, data.features, kept);
  if (is_matrix) refuse_non_finite(data.name, fetched ? fetched->second : kept.begin, rows);
  data.features = source_of(stack_rows({&rows, 1}));
  return data;
}

}  // namespace

LabelledData read_section(const InputPlan& plan, std::size_t section) {
  if (plan.input_kind != InputKind::partitions)
    return with_unchanged_inputs([&] { return read_and_copy(plan, section); });
  const FileRange& partition = plan.sections.at(section).front();
  LabelledData data = read_partition(partition.path, partition.member);
  refuse_non_finite(data.name, 0, data.features->read_all());
  return data;
}

LabelledData take_section(const InputPlan& plan, std::size_t section, const Examples& rows) {
  refuse_non_finite(plan.name, plan.sections.at(section).front().begin, rows.features);
  LabelledData data{.name = plan.name, .features = source_of(rows.features)};
  data.labels.values.assign(rows.labels.as<double>().begin(), rows.labels.as<double>().end());
  data.weights.assign(rows.weights.as<double>().begin(), rows.weights.as<double>().end());
  data.offsets.assign(rows.offsets.as<double>().begin(), rows.offsets.as<double>().end());
  return data;
}

void refuse_difference(const std::string& name) {
  fail<InputError>(
      "{} differs from its first reading; give all machines the same files, and leave them "
      "unchanged",
      name);
}

std::uint64_t checksum_of(const LabelledData& rows) {
  const Block features = rows.features->read_all();
  std::uint64_t sum = 0;
  for (const Bytes& part : {features.values, features.columns, features.offsets})
    sum = fingerprint(part.view(), sum);
  for (const SpoolVector<double>* numbers : {&rows.labels.values, &rows.weights, &rows.offsets})
    sum = fingerprint(std::as_bytes(std::span(*numbers)), sum);
  for (const auto& [value, spelling] : rows.labels.spellings) sum = fingerprint(spelling, sum);
  for (const std::vector<std::string>& levels : rows.layout.levels) {
    for (const std::string& level : levels) sum = fingerprint(level, sum + 1);
  }
  return sum;
}

}  // namespace firstk
