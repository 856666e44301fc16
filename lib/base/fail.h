#pragma once

#include <string>
#include <system_error>
#include <utility>

#include "firstk/error.h"
#include "lib/base/option_names.h"

namespace firstk {

/// The text may name options: see `phrase`.
template <class Exception, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
  throw Exception(phrase(text, std::forward<Args>(args)...));
}

/// The system's words for an errno value.
inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace firstk
