#include "cli/matrix_input.h"

#include "cli/lists.h"
#include "firstk/error.h"
#include "lib/base/fail.h"

namespace firstk::cli {

Shape OpenInput::shape() const {
  Shape shape = file.shape;
  if (transpose) std::swap(shape.rows, shape.cols);
  return shape;
}

std::string OpenInput::name() const {
  if (file.one_dimensional) return "the 1-D " + path;
  return transpose ? "the transpose of " + path : path;
}

Factor OpenInput::load() {
  const Source source = std::exchange(file.load, nullptr)();
  return {transpose ? source->transposed() : source, path, transpose};
}

bool FactorArguments::any_option() const {
  return a.transpose || b.transpose || !a.ignore.empty() || !b.ignore.empty() || dialect.any();
}

ReadOptions FactorArguments::read_options(std::size_t index) const {
  return dialect.applied_to({.ignore = split_lists((index == 0 ? a : b).ignore)}, index, 2);
}

OpenInput FactorArguments::open(Console& console, std::size_t index) const {
  const Input& input = index == 0 ? a : b;
  OpenInput opened{input, open_matrix(input.path, read_options(index))};
  for (const std::string& guess : opened.file.guesses) console.log(LogLevel::detail, guess);
  for (const std::string& warning : opened.file.warnings) console.log(LogLevel::warning, warning);
  // As in NumPy, a 1-D array is a row on the left and a column on the right, transposed or not.
  if (opened.file.one_dimensional) opened.transpose = index == 0;
  return opened;
}

std::pair<OpenInput, OpenInput> FactorArguments::open(Console& console) const {
  if (a.path == "-" && b.path == "-") {
    fail<InputError>("A and B cannot both come from standard input; name a file for one");
  }
  std::pair inputs{open(console, 0), open(console, 1)};
  if (dialect.overrides_a_guess() && inputs.first.file.guesses.empty() &&
      inputs.second.file.guesses.empty()) {
    fail<InputError>(
        "an option for tables or LIBSVM was given, but {} and {} are neither; leave it out", a.path,
        b.path);
  }
  return inputs;
}

void add_factor_options(std::vector<Option>& options, FactorArguments& arguments) {
  options.insert(options.end(),
                 {
                     {"--transpose-a", "", &arguments.a.transpose, "Use the transpose of A"},
                     {"--transpose-b", "", &arguments.b.transpose, "Use the transpose of B"},
                     {"--ignore-a", "COLUMN,...", &arguments.a.ignore,
                      "Columns of a table A to leave out, by name or number"},
                     {"--ignore-b", "COLUMN,...", &arguments.b.ignore,
                      "Likewise. Each of the next seven is given once for both, or\n"
                      "twice for A and then B, where auto leaves it to be detected"},
                 });
  add_dialect_options(options, arguments.dialect);
}

}  // namespace firstk::cli
