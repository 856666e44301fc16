#include "lib/io/numpy/npy_header.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/io/numpy/npy.h"

namespace firstk {
namespace {

[[noreturn]] void refuse_header(const std::string& path, std::string_view cause) {
  fail<InputError>("{}: the .npy header is damaged: {}; save the array again", path, cause);
}

std::string_view without_leading(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// The lengths in a tuple such as (2, 3), which starts the text. Python 2 writes 2L.
std::vector<std::uint64_t> read_lengths(const std::string& path, std::string_view text) {
  if (!text.starts_with('(')) refuse_header(path, "the shape is no tuple");
  std::vector<std::uint64_t> lengths;
  for (text.remove_prefix(1); !(text = without_leading(text, "L, \t\r\n")).starts_with(')');) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    const auto length = parse_integer<std::uint64_t>(digits);
    if (!length) refuse_header(path, "no dimension of at most 64 bits is at " + excerpt(text));
    lengths.push_back(*length);
    text.remove_prefix(digits.size());
  }
  return lengths;
}

// Reads the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
NpyHeader parse_literal(const std::string& path, std::string literal) {
  std::ranges::replace(literal, '"', '\'');
  const auto text_after = [&](std::string_view key) {
    const std::size_t at = literal.find(fmt::format("'{}'", key));
    if (at == std::string::npos) refuse_header(path, fmt::format("it lacks {}", key));
    // Python 2 puts a u before its Unicode strings.
    return without_leading(std::string_view(literal).substr(at + key.size() + 2), "u: \t\r\n");
  };
  const std::string_view dtype = text_after("descr");
  if (!dtype.starts_with('\'')) {
    fail<InputError>("{}: structured arrays are not supported; save the fields as one 2-D array",
                     path);
  }
  const std::string_view order = text_after("fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) {
    refuse_header(path, "fortran_order is neither True nor False");
  }
  return {std::string(dtype.substr(1, dtype.find('\'', 1) - 1)), order.starts_with("True"),
          read_lengths(path, text_after("shape"))};
}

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

  NpyHeader header = parse_literal(path, std::string(take(length)));
  header.data_offset = position;
  return header;
}

}  // namespace firstk
