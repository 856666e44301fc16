#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "firstk/error.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/output_file.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  [[nodiscard]] auto files() const {
    return std::distance(fs::directory_iterator(folder.root()), {});
  }

  TempFolder folder;
  std::string path = folder.path("file");
};

void save(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

testing::AssertionResult unwritable(const std::string& path, std::string_view cause) {
  return fails_with<InputError>([&] { const OutputFile file(path); }, {path, cause});
}

testing::AssertionResult unreadable(const std::string& path, std::string_view cause) {
  return fails_with<InputError>([&] { map_file(path); }, {path, cause});
}

// For a child process. Root is exempt from permissions.
void drop_root() {
  constexpr uid_t nobody = 65534;
  if (geteuid() == 0 && setuid(nobody) != 0) _exit(0);
}

TEST_F(Files, OutputAppearsOnlyWhenCommitted) {
  OutputFile first(path);
  EXPECT_EQ(files(), 0);
  first.write("one ");
  OutputFile moved = std::move(first);
  moved.write("two");
  EXPECT_FALSE(fs::exists(path));
  moved.commit();
  EXPECT_EQ(read_file(path), "one two");
  EXPECT_EQ(files(), 1);
}

TEST_F(Files, AnAbandonedOrKilledRunKeepsTheOldFile) {
  save(path, "old");
  OutputFile(path).write("new");
  const auto die = [&] {
    OutputFile file(path);
    if (Descriptor(open(folder.root().c_str(), O_TMPFILE | O_WRONLY, 0600))) file.write("new");
    kill(getpid(), SIGKILL);
  };
  EXPECT_EXIT(die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(files(), 1);
}

TEST_F(Files, AFailedWriteCannotBeCommitted) {
  save(path, "old");
  const auto overflow = [&] {
    const rlimit limit{4, 4};
    if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &limit) != 0) _exit(2);
    OutputFile file(path);
    const bool refused = fails_with<RunError>([&] { file.write("too long"); }, {path, "large"}) &&
                         fails_with<RunError>([&] { file.commit(); }, {path});
    _exit(refused ? 0 : 1);
  };
  EXPECT_EXIT(overflow(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(files(), 1);
  EXPECT_TRUE(
      fails_with<RunError>([] { OutputFile("/dev/full").write("x"); }, {"/dev/full", "No space"}));
}

TEST_F(Files, BadPathsAreRefusedAtOnce) {
  save(path, "");
  fs::create_symlink("loop", folder.path("loop"));
  EXPECT_TRUE(unwritable(folder.path("missing/file"), "folder exists"));
  EXPECT_TRUE(unwritable(path + "/file", "Not a directory"));
  EXPECT_TRUE(unwritable(folder.root(), "Is a directory"));
  EXPECT_TRUE(unwritable(folder.path("new/"), "Is a directory"));
  EXPECT_TRUE(unwritable(folder.path(std::string(256, 'x')), "too long"));
  EXPECT_TRUE(unwritable(folder.path("loop"), "symbolic links"));
  EXPECT_TRUE(unwritable("", "empty"));
  EXPECT_TRUE(unreadable(folder.path("missing"), "No such file"));
  EXPECT_TRUE(unreadable(folder.root(), "Is a directory"));
}

TEST_F(Files, PermissionsAreRespected) {
  save(path, "old");
  fs::create_directory(folder.path("locked"));
  chmod(path.c_str(), 0);
  chmod(folder.path("locked").c_str(), 0555);
  chmod(folder.root().c_str(), 0777);
  const auto attempt = [&] {
    drop_root();
    const bool refused = unwritable(path, "denied") && unreadable(path, "denied") &&
                         unwritable(folder.path("locked/file"), "denied");
    _exit(refused ? 0 : 1);
  };
  EXPECT_EXIT(attempt(), testing::ExitedWithCode(0), "");
}

TEST_F(Files, ReplacingKeepsLinksAndTheMode) {
  const std::string name(255, 'x');
  fs::create_symlink(name, path);
  save(path, "old");
  EXPECT_EQ(fs::status(path).permissions(), fs::status(folder.write("plain", "")).permissions());
  chmod(path.c_str(), 0606);
  save(path, "new");
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_EQ(read_file(folder.path(name)), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0606});
  EXPECT_EQ(files(), 3);
}

TEST_F(Files, OutputMayReplaceAMappedInput) {
  save(path, "old");
  const Bytes input = map_file(path);
  save(path, "");
  EXPECT_EQ(as_text(input), "old");
  EXPECT_EQ(map_file(path).size(), 0);
}

TEST_F(Files, PipesAndDevicesAreUsedDirectly) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const std::string text = std::string(300'000, 'x') + "end";
  const std::jthread writer([&] { save(path, text); });
  EXPECT_TRUE(as_text(map_file(path)) == text);
  EXPECT_TRUE(fs::is_fifo(path));
  OutputFile("/dev/null").write("gone");
}

TEST_F(Files, RedirectedStandardOutputIsAppendedTo) {
  save(path, "one ");
  const auto print = [&] {
    const Descriptor log(open(path.c_str(), O_WRONLY | O_APPEND));
    dup2(log.get(), STDOUT_FILENO);
    OutputFile("/dev/stdout").write("two ");
    OutputFile::standard_output().write("three");
    _exit(0);
  };
  EXPECT_EXIT(print(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(read_file(path), "one two three");
}

}  // namespace
}  // namespace firstk::test
