#pragma once

#include <fmt/format.h>

#include <string>
#include <system_error>
#include <utility>

#include "firstk/error.h"

namespace firstk {

template <class Exception, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
  throw Exception(fmt::format(text, std::forward<Args>(args)...));
}

/// The system's words for an errno value.
inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace firstk
