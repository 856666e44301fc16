#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>

#include "firstk/error.h"

namespace firstk::test {

inline testing::AssertionResult contains(std::string_view text,
                                         std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string_view::npos) {
      return testing::AssertionFailure() << '"' << part << "\" is not in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

/// Whether `action` throws an Exception whose message has all of `parts`.
template <class Exception>
testing::AssertionResult fails_with(const std::function<void()>& action,
                                    std::initializer_list<std::string_view> parts) {
  try {
    action();
  } catch (const Exception& error) {
    return contains(error.what(), parts);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace firstk::test
