#include "lib/base/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "lib/base/fail.h"

namespace firstk {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t index = 0; index < strings.size(); ++index)
    pointers[index] = strings[index].data();
  return pointers;
}

}  // namespace

ChildProcess::ChildProcess(const Launch& launch) {
  std::vector<std::string> command = launch.command;
  std::vector<std::string> environment = environment_with(launch.environment);
  const std::vector<char*> argv = pointers_to(command);
  const std::vector<char*> envp = pointers_to(environment);

  constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, launch.output_path.c_str(), writing,
                                   0666);
  if (!launch.error_path.empty()) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, launch.error_path.c_str(), writing,
                                     0666);
  }
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // In its own group it does not get the terminal's Ctrl-C, which is its parent's to handle.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error =
      posix_spawnp(&pid_, command.at(0).c_str(), &files, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) fail<RunError>("cannot start {}: {}", command[0], describe_errno(error));
}

ChildProcess::~ChildProcess() {
  kill();
  wait();
}

void ChildProcess::kill() {
  // Only until it has been reaped is the id sure to be still ours.
  if (!poll()) ::kill(-pid_, SIGKILL);
}

std::optional<int> ChildProcess::reap(bool block) {
  while (!outcome_) {
    int status = 0;
    const pid_t reaped = waitpid(pid_, &status, block ? 0 : WNOHANG);
    if (reaped == 0) break;
    // Any other error means that the host program has reaped it, and its status is unknown.
    if (reaped < 0 && errno == EINTR) continue;
    outcome_ = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  }
  return outcome_;
}

}  // namespace firstk
