#include "lib/base/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "lib/base/descriptor.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

TEST(ChildProcess, StartsEvenIfStoppedBeforeItsExec) {
  const std::string children = fmt::format("/proc/self/task/{}/children", gettid());
  if (!std::ifstream(children)) GTEST_SKIP() << "this kernel does not list children";

  // The child cannot reach its exec until its output has a reader.
  const TempFolder folder;
  const std::string pipe = folder.path("output");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Descriptor reader;
  const std::jthread stopper([&] {
    pid_t pid = 0;
    while (!(std::ifstream(children) >> pid)) std::this_thread::yield();
    kill(pid, SIGSTOP);
    reader = Descriptor(open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  });
  EXPECT_EQ(ChildProcess({.command = {"true"}, .output_path = pipe}).wait(), 0);
}

TEST(ChildProcess, EndsWithItsThreadWithoutTheProgramsHelp) {
  std::optional<ChildProcess> child;
  std::thread([&] {
    child.emplace(ChildProcess::Launch{{"tail", "-f", "/dev/null"}});
    kill(child->pid(), SIGSTOP);
  }).join();
  EXPECT_EQ(child->wait(), -SIGKILL);
}

}  // namespace
}  // namespace firstk::test
