#pragma once

#include <optional>
#include <string_view>

namespace firstk {

/// What a file that cannot be read seems to be, for a message.
struct ForeignFormat {
  std::string_view name;
  std::string_view remedy;
};

/// Nothing where the content is plain text. It must not be a .npy file.
std::optional<ForeignFormat> identify_foreign(std::string_view content);

}  // namespace firstk
