#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/cores.h"
#include "lib/base/descriptors.h"
#include "lib/base/memory_limit.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

/// A folder that stands for "/".
class ControlGroups : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view content) {
    std::filesystem::create_directories((folder.root() / name).parent_path());
    folder.write(name, content);
  }

  [[nodiscard]] std::vector<std::uint64_t> memory() const {
    std::vector<std::uint64_t> bytes;
    for (const GroupMemory& limit : group_memory(folder.root())) bytes.push_back(limit.bytes);
    return bytes;
  }

  TempFolder folder;
};

TEST_F(ControlGroups, Version2GivesEachLimitThatCanBind) {
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  write("proc/self/cgroup", "0::/job/step/user/one\n");
  EXPECT_EQ(cpu_quota(folder.root()), std::nullopt);
  write("sys/fs/cgroup/job/memory.max", "8000\n");
  write("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/job/step/memory.max", "9000\n");
  write("sys/fs/cgroup/job/step/cpu.max", "400000 100000\n");
  write("sys/fs/cgroup/job/step/user/memory.max", "max\n");
  write("sys/fs/cgroup/job/step/user/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/job/step/user/one/memory.max", "3000\n");
  write("sys/fs/cgroup/job/step/user/two/memory.max", "3000\n");
  ASSERT_EQ(memory(), (std::vector<std::uint64_t>{8000, 3000}));
  EXPECT_EQ(cpu_quota(folder.root()), 2);

  const std::vector<GroupMemory> one = group_memory(folder.root());
  write("proc/self/cgroup", "0::/job/step/user/two\n");
  const std::vector<GroupMemory> two = group_memory(folder.root());
  EXPECT_EQ(one[0].group, two.at(0).group);
  EXPECT_NE(one[1].group, two.at(1).group);
}

TEST_F(ControlGroups, Version1IsReadWhereAContainerMountsOnlyItsOwnGroup) {
  write("proc/self/mountinfo",
        "31 30 0:27 /box/a /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
        "32 30 0:28 /box/a /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:27 /box/b /mnt/other ro - cgroup cgroup rw,memory\n");
  write("proc/self/cgroup", "5:cpuset:/\n4:memory:/box/a/inner\n3:cpu,cpuacct:/box/a\n");
  write("mnt/other/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(memory(), std::vector<std::uint64_t>{5000});
  EXPECT_EQ(cpu_quota(folder.root()), std::nullopt);
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(folder.root()), 1);
}

TEST(Descriptors, AllButTheStandardStreamsAreClosed) {
  const pid_t child = fork();
  if (child == 0) {
    // That is more than the kernel lists at one time.
    int last = 0;
    for (int count = 0; count < 400; ++count) last = dup(STDERR_FILENO);
    const bool were_counted = open_descriptors() > 400;
    close_listed_descriptors();
    const bool are_closed = fcntl(last, F_GETFD) < 0 && open_descriptors() <= 3;
    _exit(were_counted && are_closed && fcntl(STDERR_FILENO, F_GETFD) >= 0 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace firstk::test
