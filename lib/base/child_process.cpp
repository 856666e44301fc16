#include "lib/base/child_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <future>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "lib/base/at_exit.h"
#include "lib/base/descriptors.h"
#include "lib/base/fail.h"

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

// A copy of a large master's memory may be refused. ThreadSanitizer, though, takes every clone for
// a fork, and its child would reset the parent's records.
#ifdef __SANITIZE_THREAD__
constexpr int share_memory = 0;
#else
constexpr int share_memory = CLONE_VM;
#endif

/// A zero that a child can overwrite, whether or not it shares our memory.
std::shared_ptr<int> shared_number() {
  void* page =
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {static_cast<int*>(page), [](int* number) { munmap(number, sizeof(int)); }};
}

struct Child {
  const ChildProcess::Launch& launch;
  char* const* argv = nullptr;
  char* const* envp = nullptr;
  pid_t parent = getpid();
  /// The kernel writes it before the child first runs.
  alignas(std::atomic_ref<pid_t>::required_alignment) pid_t pid = 0;
  std::shared_ptr<int> error = shared_number();
};

bool redirect(int number, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags, 0666);
  return file >= 0 && dup2(file, number) >= 0;
}

// The wheel must load with glibc 2.28, which has no closefrom. Linux has close_range since 5.9.
void close_other_descriptors() {
  constexpr long close_range_call = 436;
  if (syscall(close_range_call, STDERR_FILENO + 1, ~0U, 0) != 0) close_listed_descriptors();
}

// Runs in the parent's memory, so it must not allocate, lock or throw.
int become_program(void* argument) {
  constexpr int status_not_started = 127;
  constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC;
  const Child& child = *static_cast<const Child*>(argument);
  const ChildProcess::Launch& launch = child.launch;
  prctl(PR_SET_PDEATHSIG, launch.orphan_signal);
  if (getppid() != child.parent) return status_not_started;

  // In its own group it does not get the terminal's Ctrl-C, which is its parent's to handle.
  setpgid(0, 0);
  const bool has_input = launch.input_descriptor >= 0
                             ? dup2(launch.input_descriptor, STDIN_FILENO) >= 0
                             : redirect(STDIN_FILENO, launch.input_path, O_RDONLY);
  if (has_input && redirect(STDOUT_FILENO, launch.output_path, writing) &&
      (launch.error_path.empty() || redirect(STDERR_FILENO, launch.error_path, writing))) {
    close_other_descriptors();
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execvpe(child.argv[0], child.argv, child.envp);
  }
  *child.error = errno;
  return status_not_started;
}

// The spawning thread is suspended until the exec, so it takes another to undo a stop.
void keep_running(Child& child, const std::future<void>& spawned) {
  constexpr std::chrono::milliseconds pause(10);
  while (spawned.wait_for(pause) == std::future_status::timeout) {
    if (const pid_t pid = std::atomic_ref(child.pid).load(); pid > 0) kill(pid, SIGCONT);
  }
}

// Starts the program with default signals and no other descriptors. Like posix_spawn it copies none
// of our memory. Unlike it, it has the kernel send `orphan_signal` when the calling thread ends,
// and is not held up by a child that is stopped before its exec. Throws std::system_error.
pid_t spawn(const ChildProcess::Launch& launch) {
  std::vector<std::string> command = launch.command;
  std::vector<std::string> environment = environment_with(launch.environment);
  const std::vector<char*> argv = pointers_to(command);
  const std::vector<char*> envp = pointers_to(environment);
  constexpr std::size_t stack_size = std::size_t{128} << 10U;
  std::vector<std::byte> stack(stack_size);
  Child child{launch, argv.data(), envp.data()};

  // No handler of ours may run in a child that shares our memory.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const AtExit unblock([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });

  std::promise<void> spawned;
  std::thread watcher(keep_running, std::ref(child), spawned.get_future());
  const pid_t pid =
      clone(become_program, stack.data() + stack.size(),
            share_memory | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, &child, &child.pid);
  const int error = pid < 0 ? errno : *child.error;
  spawned.set_value();
  watcher.join();

  if (error == 0) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  throw std::system_error(error, std::generic_category());
}

}  // namespace

ChildProcess::ChildProcess(const Launch& launch) {
  try {
    pid_ = spawn(launch);
  } catch (const std::system_error& error) {
    fail<RunError>("cannot start {}: {}", launch.command.at(0), error.code().message());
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
