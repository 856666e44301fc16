#include "lib/base/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "lib/base/fail.h"
#include "lib/base/spawn.h"

namespace firstk {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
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

  const char* error_path = launch.error_path.empty() ? nullptr : launch.error_path.c_str();
  try {
    pid_ = spawn({argv.data(), envp.data(), launch.input_path.c_str(), launch.output_path.c_str(),
                  error_path, launch.orphan_signal});
  } catch (const std::system_error& error) {
    fail<RunError>("cannot start {}: {}", command.at(0), error.code().message());
  }
}

ChildProcess::~ChildProcess() {
  kill();
  wait();
}

void ChildProcess::kill(int signal) {
  // Only until it has been reaped is the id sure to be still ours.
  if (!poll()) ::kill(-pid_, signal);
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
