#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "master/schemes/scheme.h"

namespace firstk::test {

/// A suite that runs once for each scheme of the table: see FIRSTK_FOR_EACH_SCHEME.
using SchemeTest = testing::TestWithParam<std::string>;

inline std::vector<std::string> scheme_names(Purpose purpose = Purpose::matmul) {
  std::vector<std::string> names;
  for (const Scheme* scheme : schemes(purpose)) names.emplace_back(scheme->name);
  return names;
}

inline std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

}  // namespace firstk::test

#define FIRSTK_FOR_EACH_SCHEME(suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::firstk::test::scheme_names()), \
                           ::firstk::test::test_name)

#define FIRSTK_FOR_EACH_TRAINING_SCHEME(suite)                                            \
  INSTANTIATE_TEST_SUITE_P(                                                               \
      , suite, testing::ValuesIn(::firstk::test::scheme_names(::firstk::Purpose::train)), \
      ::firstk::test::test_name)
