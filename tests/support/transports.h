#pragma once

#include <gtest/gtest.h>

#include "tests/support/variable.h"

namespace firstk::test {

/// Sets FIRSTK_TLS for this process and its children, for as long as the object lives.
class ForcedTls : ScopedVariable {
 public:
  explicit ForcedTls(bool forced = true) : ScopedVariable("FIRSTK_TLS", forced ? "always" : "") {}
};

/// For tests on loopback that run once in plain text and once under TLS.
class TransportTest : public testing::TestWithParam<bool> {
 protected:
  [[nodiscard]] static bool tls() { return GetParam(); }

 private:
  ForcedTls forced_{tls()};
};

#define FIRSTK_FOR_EACH_TRANSPORT(suite)             \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Bool(), \
                           [](const auto& each) { return each.param ? "tls" : "plain"; })

}  // namespace firstk::test
