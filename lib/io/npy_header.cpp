#include "lib/io/npy_header.h"

#include <algorithm>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/npy.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

// Reads the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  HeaderParser(std::string_view path, std::string_view text) : path_(path), rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string_view> dtype;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::uint64_t>> shape;
    expect("{");
    for (bool more = !accept("}"); more; more = continues("}")) {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        dtype = read_dtype();
      } else if (key == "fortran_order") {
        fortran_order = read_boolean();
      } else if (key == "shape") {
        shape = read_shape();
      } else {
        damaged("it has the unknown key " + excerpt(key));
      }
    }
    if (!dtype || !fortran_order || !shape) damaged("it lacks descr, fortran_order or shape");
    return {std::string(*dtype), *fortran_order, *shape};
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    fail<InputError>("{}: the .npy header is damaged: {}; save the array again", path_, cause);
  }

  [[noreturn]] void expected(std::string_view what) const {
    damaged(fmt::format("expected {} at {}", what, excerpt(rest_)));
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) expected(excerpt(token));
  }

  // Whether another item follows the one just read. The last may have a comma too.
  bool continues(std::string_view bracket) {
    if (accept(",")) return !accept(bracket);
    expect(bracket);
    return false;
  }

  std::string_view read_string() {
    accept("u");  // Python 2 marks its Unicode strings.
    for (const std::string_view quote : {"'", "\""}) {
      if (!accept(quote)) continue;
      const std::string_view text = rest_.substr(0, rest_.find(quote));
      rest_.remove_prefix(text.size());
      expect(quote);
      return text;
    }
    expected("a string");
  }

  std::string_view read_dtype() {
    if (accept("[") || accept("(")) {
      fail<InputError>("{}: structured arrays are not supported; save the fields as one 2-D array",
                       path_);
    }
    return read_string();
  }

  bool read_boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    expected("True or False");
  }

  std::vector<std::uint64_t> read_shape() {
    std::vector<std::uint64_t> shape;
    expect("(");
    for (bool more = !accept(")"); more; more = continues(")")) {
      skip_blanks();
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const auto length = parse_integer<std::uint64_t>(digits);
      if (!length) expected("a dimension of at most 64 bits");
      shape.push_back(*length);
      rest_.remove_prefix(digits.size());
      accept("L");  // Python 2 marks its long integers.
    }
    return shape;
  }

  std::string_view path_;
  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(const std::string& path, std::string_view content) {
  std::size_t position = npy_magic.size();
  const auto take = [&](std::size_t count) {
    if (content.size() - position < count) {
      fail<InputError>("{}: the file is truncated within its .npy header; copy or save it again",
                       path);
    }
    position += count;
    return content.substr(position - count, count);
  };
  const auto take_byte = [&] { return std::size_t{static_cast<unsigned char>(take(1).front())}; };

  const std::size_t major_version = take_byte();
  const std::size_t minor_version = take_byte();
  if (major_version < 1 || major_version > 3 || minor_version != 0) {
    fail<InputError>("{}: .npy version {}.{} is not supported; save it as version 1.0, 2.0 or 3.0",
                     path, major_version, minor_version);
  }
  const std::size_t length_bits = major_version == 1 ? 16 : 32;
  std::size_t length = 0;
  for (std::size_t shift = 0; shift < length_bits; shift += 8) length |= take_byte() << shift;

  NpyHeader header = HeaderParser(path, take(length)).parse();
  header.data_offset = position;
  return header;
}

}  // namespace firstk
