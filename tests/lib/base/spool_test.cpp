#include "lib/base/spool.h"

#include <gtest/gtest.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "lib/base/spool_file.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/variable.h"

namespace firstk::test {
namespace {

testing::AssertionResult refuses(std::size_t size, std::initializer_list<std::string_view> parts) {
  return fails_with<InputError>([&] { const SpoolBuffer buffer(size); }, parts);
}

TEST(Spool, BuffersShareTheBudgetUntilTheirLastUse) {
  const ScopedVariable budget = input_memory(1);
  // Without a folder to spool to, what would go to the disk is refused.
  const TempFolder folder;
  const ScopedVariable place("TMPDIR", folder.path("missing"));
  Bytes first = SpoolBuffer(999'000).bytes();
  EXPECT_TRUE(refuses(500'000, {"cannot spool"}));
  EXPECT_NO_THROW(SpoolBuffer{2000}) << "too small for a file";
  first = {};
  EXPECT_NO_THROW(SpoolBuffer{500'000});
  EXPECT_TRUE(refuses(1'000'001, {"cannot spool"}));
}

TEST(Spool, AVectorGrowsOntoTheDiskAndLeavesNoFile) {
  const TempFolder folder;
  const ScopedVariable place("TMPDIR", folder.root());
  const ScopedVariable budget = input_memory(1);
  std::vector<double> expected;
  SpoolVector<double> values;
  for (int i = 0; i < 150'000; ++i) values.push_back(expected.emplace_back(i));
  EXPECT_TRUE(std::ranges::equal(std::move(values).into_bytes().as<double>(), expected));
  EXPECT_TRUE(std::filesystem::is_empty(folder.root()));
}

TEST(Spool, RefusesMoreThanTheDiskHolds) {
  EXPECT_TRUE(refuses(std::size_t{1} << 59U, {spool_folder(), "576 PB", "is free", "TMPDIR"}));
}

TEST(Spool, RefusesMoreThanAFileMayHold) {
  const ScopedVariable budget = input_memory(0);
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit low{1000, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &low), 0);
  const testing::AssertionResult refused = refuses(1001, {"1 kB", "ulimit -f"});
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_TRUE(refused);
}

TEST(Spool, RefusesABudgetThatIsNoNumber) {
  for (const char* text : {"1G", "-1", "0.5"}) {
    const ScopedVariable budget("FIRSTK_INPUT_MEMORY", text);
    EXPECT_TRUE(refuses(1, {"FIRSTK_INPUT_MEMORY", text, "megabytes"}));
  }
}

TEST(Spool, AvoidsAFolderInMemory) {
  const auto is_tmpfs = [](const char* folder) {
    struct statfs system{};
    return statfs(folder, &system) == 0 && system.f_type == TMPFS_MAGIC;
  };
  if (!is_tmpfs("/dev/shm") || is_tmpfs("/var/tmp") || access("/var/tmp", W_OK) != 0) {
    GTEST_SKIP() << "needs /dev/shm in memory and /var/tmp on a disk";
  }
  const ScopedVariable place("TMPDIR", "/dev/shm");
  EXPECT_EQ(spool_folder(), "/var/tmp");
}

}  // namespace
}  // namespace firstk::test
