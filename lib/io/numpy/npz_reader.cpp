#include "lib/io/common/archive.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/sparse_assembly.h"
#include "lib/io/common/text.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/numpy/npy_header.h"
#include "lib/io/numpy/npz.h"

namespace firstk {
namespace {

class Npz {
 public:
  explicit Npz(Content content) : content_(std::move(content)), names_(std::move(content_.arrays)) {
    for (std::string& name : names_) name.resize(name.size() - extension.size());
    if (content_.member.ends_with(extension))
      content_.member.resize(content_.member.size() - extension.size());
  }

  [[nodiscard]] const std::string& name() const { return content_.name; }
  [[nodiscard]] bool has(std::string_view array) const {
    return std::ranges::count(names_, array) > 0;
  }
  [[nodiscard]] bool is_sparse() const {
    return content_.member.empty() && has("format") && has("shape") && has("data");
  }

  [[nodiscard]] std::optional<std::string> find_in_any_case(std::string_view array) const {
    if (has(array)) return std::string(array);
    const auto found = std::ranges::find(names_, lower_case(array), lower_case);
    return found == names_.end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] std::string choose(std::string_view usual) const {
    if (content_.member.empty() && names_.size() == 1) return names_.front();
    if (has(content_.member)) return content_.member;
    const bool by_default = content_.member.empty() && !usual.empty();
    if (const auto found = find_in_any_case(usual); by_default && found) return *found;
    ask_for_member(content_, names_);
  }

  [[nodiscard]] MatrixFile open(const std::string& array) const {
    return open_npy(name() + ":" + array, bytes_of(array));
  }

  /// Of a 0-D array of ASCII, stored as bytes or as UCS-4.
  [[nodiscard]] std::string word(const std::string& array) const {
    constexpr std::size_t longest = 64;
    const Bytes bytes = bytes_of(array);
    std::string text(
        as_text(bytes).substr(read_npy_header(name(), as_text(bytes)).data_offset, longest));
    std::erase(text, '\0');
    return text;
  }

  [[nodiscard]] Block whole_numbers(const std::string& array) const {
    const MatrixFile file = open(array);
    if (file.shape.element != Element::int64) damaged(array + " does not hold integers");
    return file.load()->read_all();
  }

  [[noreturn]] void damaged(std::string_view cause) const {
    fail<InputError>(
        "{}: the sparse matrix is damaged: {}; save it again with scipy.sparse.save_npz", name(),
        cause);
  }

 private:
  static constexpr std::string_view extension = ".npy";

  [[nodiscard]] Bytes bytes_of(const std::string& array) const {
    if (!has(array)) damaged("it has no " + array);
    Bytes bytes = extract_member(name(), content_.bytes, array + std::string(extension));
    if (!as_text(bytes).starts_with(npy_magic)) {
      fail<InputError>("{}: the member {} is no .npy file; save it again", name(), excerpt(array));
    }
    return bytes;
  }

  Content content_;
  std::vector<std::string> names_;
};

using Indices = std::span<const std::int64_t>;

// Calls `visit` with the row, the column and the number of each of `count` entries.
template <class Visit>
void for_each_place(const Npz& npz, const std::string& format, const Shape& shape,
                    std::size_t count, const Visit& visit) {
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds) npz.damaged(cause);
  };
  if (format == "coo") {
    const bool stacked = npz.has("coords");
    const Block first = npz.whole_numbers(stacked ? "coords" : "row");
    const Block second = stacked ? first : npz.whole_numbers("col");
    require(first.entries() == (stacked ? 2 : 1) * count && second.entries() == first.entries(),
            "its arrays differ in length");
    const Indices rows = first.values.as<std::int64_t>();
    const Indices columns = second.values.as<std::int64_t>().last(count);
    for (std::size_t e = 0; e < count; ++e) visit(rows[e], columns[e], e);
    return;
  }

  const bool by_rows = format == "csr";
  const Block offsets = npz.whole_numbers("indptr");
  const Block indices = npz.whole_numbers("indices");
  const Indices starts = offsets.values.as<std::int64_t>();
  const Indices others = indices.values.as<std::int64_t>();
  require(others.size() == count, "its arrays differ in length");
  require(starts.size() == (by_rows ? shape.rows : shape.cols) + 1 && starts.front() == 0 &&
              std::ranges::is_sorted(starts) && std::cmp_less_equal(starts.back(), count),
          "indptr does not suit its shape and entries");
  for (std::int64_t line = 0; line + 1 < std::ssize(starts); ++line) {
    for (auto e = static_cast<std::size_t>(starts[line]); std::cmp_less(e, starts[line + 1]); ++e) {
      by_rows ? visit(line, others[e], e) : visit(others[e], line, e);
    }
  }
}

template <class T>
Source read_sparse(const Npz& npz, const std::string& format, const Shape& shape,
                   const MatrixFile& file) {
  const Block data = file.load()->read_all();
  const std::span<const T> values = data.values.as<T>();
  SparseAssembly<T> assembly(npz.name(), shape, values.size());
  for_each_place(
      npz, format, shape, values.size(), [&](std::int64_t row, std::int64_t column, std::size_t e) {
        if (std::min(row, column) < 0 || std::cmp_greater_equal(row, shape.rows) ||
            std::cmp_greater_equal(column, shape.cols)) {
          npz.damaged(fmt::format("entry {} has the indices ({}, {}), outside {} x {}", e + 1, row,
                                  column, shape.rows, shape.cols));
        }
        assembly.add(
            {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), values[e]});
      });
  return std::move(assembly).finish(file.boolean);
}

MatrixFile open_sparse(const Npz& npz) {
  const std::string format = npz.word("format");
  const Block size = npz.whole_numbers("shape");
  const Indices sizes = size.values.as<std::int64_t>();
  if ((format != "csr" && format != "csc" && format != "coo") || sizes.size() != 2) {
    fail<InputError>(
        "{}: this is a {}-D sparse array in the format {}; save a 2-D one, after tocsr()",
        npz.name(), sizes.size(), excerpt(format));
  }
  for (const std::int64_t length : sizes) {
    if (length >= 0 && std::cmp_less_equal(length, max_dimension)) continue;
    fail<InputError>("{}: the dimension {} is outside the limits of 0 and {}; split the matrix",
                     npz.name(), length, max_dimension);
  }
  const MatrixFile data = npz.open("data");
  const Shape shape{static_cast<std::size_t>(sizes[0]), static_cast<std::size_t>(sizes[1]),
                    data.shape.element, true};
  return {shape, false, [=] {
            return with_number_type(shape.element, [&]<class T>(T) {
              return read_sparse<T>(npz, format, shape, data);
            });
          }};
}

}  // namespace

MatrixFile open_npz(const Content& content, std::string_view usual) {
  const Npz npz(content);
  if (npz.is_sparse()) return open_sparse(npz);
  const std::string array = npz.choose(usual);
  MatrixFile file = npz.open(array);
  file.has_labels = lower_case(array) == "x" && npz.find_in_any_case("y");
  return file;
}

}  // namespace firstk
