#include "python/native/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pybind11/stl.h>

#include <pybind11/numpy.h>
#include <array>

#include "lib/base/fail.h"
#include "lib/io/common/secret_file.h"
#include "lib/model/loss.h"

namespace firstk::python {
namespace {

template <class T>
constexpr const char* kind_of() {
  if constexpr (std::is_same_v<T, bool>) return "True or False";
  if constexpr (std::is_same_v<T, std::uint64_t>) return "a whole number from 0 to 2**64 - 1";
  if constexpr (std::is_same_v<T, int>) return "a whole number below 2**31";
  if constexpr (std::is_same_v<T, double>) return "a number";
  if constexpr (std::is_same_v<T, std::string>) return "a string";
  if constexpr (std::is_same_v<T, std::array<int, 3>>) return "three whole numbers (m, n, p)";
  return "a list of strings";
}

bool is_word(py::handle value, const char* word) {
  return py::isinstance<py::str>(value) && value.equal(py::str(word));
}

template <class T>
void convert(const char* name, py::handle value, T& field) try {
  if constexpr (std::is_same_v<T, std::string>) {
    if (!py::isinstance<py::str>(value) && !py::hasattr(value, "__fspath__"))
      throw py::cast_error();
    field = py::module_::import("os").attr("fsencode")(value).cast<T>();
  } else {
    // NumPy's float32 would be cut to a whole number without a word.
    if (std::is_integral_v<T> && !std::is_same_v<T, bool> && !py::hasattr(value, "__index__")) {
      throw py::cast_error();
    }
    field = value.cast<T>();
  }
} catch (const py::cast_error&) {
  fail<py::type_error>("{} is {}, and must be {}", name, py::repr(value).cast<std::string>(),
                       kind_of<T>());
}

void convert(const char* name, py::handle value, Split& split) {
  std::array<int, 3> numbers{};
  convert(name, value, numbers);
  split = {numbers[0], numbers[1], numbers[2]};
}

void convert(const char* name, py::handle value, Loss& loss) {
  std::string word;
  convert(name, value, word);
  loss = loss_named(word);
}

void convert(const char* name, py::handle value, CodeMatrix& code) {
  const py::object dense = py::hasattr(value, "toarray")
                               ? value.attr("toarray")()
                               : py::reinterpret_borrow<py::object>(value);
  // Without forcecast, complex numbers are refused rather than cut to their real parts.
  const auto array = py::array_t<double, py::array::c_style>::ensure(dense);
  if (!array || array.ndim() != 2 || array.size() == 0) {
    fail<py::type_error>("{} must be a 2-D array of real numbers, with a row for each worker",
                         name);
  }
  for (py::ssize_t row = 0; row < array.shape(0); ++row)
    code.emplace_back(array.data(row), array.data(row) + array.shape(1));
}

template <class T>
void convert(const char* name, py::handle value, std::optional<T>& field) {
  convert(name, value, field.emplace());
}

template <class T>
void store(const char* name, py::handle value, T* field) {
  convert(name, value, *field);
}

void store(const char* name, py::handle value, DefaultOn flag) {
  convert(name, value, *flag.value);
}

void store(const char* /*name*/, py::handle value, BatchField batch) {
  *batch.rows = TrainOptions::all_rows;
  if (!is_word(value, "all")) convert("batch, unless it is 'all',", value, *batch.rows);
}

void store(const char* /*name*/, py::handle value, ReencodeField reencode) {
  *reencode.split = split_or_auto(value);
  *reencode.automatic = !*reencode.split;
}

}  // namespace

std::optional<Split> split_or_auto(py::handle given) {
  if (is_word(given, "auto")) return std::nullopt;
  Split split;
  convert("reencode, unless it is 'auto',", given, split);
  return split;
}

void read_options(const py::dict& given, const std::vector<OptionRow>& rows) {
  for (const auto& entry : given) {
    const std::string id = py::str(entry.first);
    const auto row = std::ranges::find(rows, id, &OptionRow::id);
    if (row == rows.end()) {
      std::vector<std::string_view> ids(rows.size());
      std::ranges::transform(rows, ids.begin(), &OptionRow::id);
      fail<py::type_error>("there is no option '{}'; choose from {}", id, fmt::join(ids, ", "));
    }
    if (entry.second.is_none()) continue;
    std::visit([&](auto field) { store(id.c_str(), entry.second, field); }, row->field);
  }
}

ClusterOptions cluster_options(const py::dict& given) {
  ClusterOptions options;
  std::string secret_file;
  std::vector<OptionRow> rows = option_table(options);
  rows.push_back({"secret_file", &secret_file});
  read_options(given, rows);
  if (!secret_file.empty()) {
    if (!options.secret.empty()) fail<InputError>("give either secret or secret_file, not both");
    options.secret = read_secret(secret_file);
  }
  return options;
}

}  // namespace firstk::python
