#pragma once

#include <gtest/gtest.h>
#include <sched.h>

#include <functional>
#include <string>
#include <vector>

#include "lib/io/labelled_data.h"
#include "tests/lib/io/values.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {

using Values = std::vector<double>;
using Names = std::vector<std::string>;
using Parts = std::initializer_list<std::string_view>;

inline Values features_of(const LabelledData& data) {
  const Block block = data.features->read_all();
  EXPECT_TRUE(block.well_formed());
  return values_of(block);
}

inline testing::AssertionResult mentions(const Names& lines, Parts parts) {
  std::string all;
  for (const std::string& line : lines) all += line + '\n';
  return contains(all, parts);
}

/// Runs `action` on all usable cores, and again on one.
inline void on_all_cores_and_on_one(const std::function<void()>& action) {
  action();
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof(all), &all), 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
  EXPECT_NO_THROW(action());
  ASSERT_EQ(sched_setaffinity(0, sizeof(all), &all), 0);
}

/// Reads data from files that the test gives as text.
class DataFiles : public testing::Test {
 public:
  LabelledData read(std::string_view content, const ReadOptions& options = {}) {
    return read_training_data(folder.write("train", content), options);
  }

  LabelledData read_like(const LabelledData& trained, std::string_view content,
                         const ReadOptions& options = {}) {
    return read_data_like(folder.write("test", content), options, trained.layout,
                          trained.features->shape().cols);
  }

  testing::AssertionResult refuses(std::string_view content, Parts parts,
                                   const ReadOptions& options = {}) {
    return fails_with<InputError>([&] { read(content, options); }, parts);
  }

  testing::AssertionResult refuses_like(const LabelledData& trained, std::string_view content,
                                        Parts parts, const ReadOptions& options = {}) {
    return fails_with<InputError>([&] { read_like(trained, content, options); }, parts);
  }

  TempFolder folder;
};

}  // namespace firstk::test
