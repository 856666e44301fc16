#include "lib/io/common/secret_file.h"

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"

namespace firstk {

std::string read_secret(const std::string& path) {
  if (path.empty()) return {};
  const Bytes bytes = map_file(path);
  const std::string_view text = as_text(bytes);
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) {
    fail<InputError>("{} holds no secret; make one with: openssl rand -hex 16", path);
  }
  return std::string(text.substr(first, text.find_last_not_of(space) + 1 - first));
}

}  // namespace firstk
