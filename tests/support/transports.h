#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

namespace firstk::test {

/// Sets FIRSTK_TLS for this process and its children, for as long as the object lives.
class ForcedTls {
 public:
  explicit ForcedTls(bool forced = true) {
    if (const char* value = std::getenv(variable)) before_ = value;
    setenv(variable, forced ? "always" : "", 1);
  }
  ForcedTls(const ForcedTls&) = delete;
  ForcedTls& operator=(const ForcedTls&) = delete;
  ~ForcedTls() { setenv(variable, before_.c_str(), 1); }

 private:
  static constexpr const char* variable = "FIRSTK_TLS";
  std::string before_;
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
