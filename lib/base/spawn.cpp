#include "lib/base/spawn.h"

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

#include "lib/base/descriptors.h"

namespace firstk {
namespace {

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
  const SpawnRequest& request;
  pid_t parent = getpid();
  /// The kernel writes it before the child first runs.
  alignas(std::atomic_ref<pid_t>::required_alignment) pid_t pid = 0;
  std::shared_ptr<int> error = shared_number();
};

// No handler of ours may run in a child that shares our memory.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

bool redirect(int number, const char* path, int flags) {
  const int file = open(path, flags, 0666);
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
  prctl(PR_SET_PDEATHSIG, child.request.orphan_signal);
  if (getppid() != child.parent) return status_not_started;

  // In its own group it does not get the terminal's Ctrl-C, which is its parent's to handle.
  setpgid(0, 0);
  const SpawnRequest& request = child.request;
  if (redirect(STDIN_FILENO, request.input_path, O_RDONLY) &&
      redirect(STDOUT_FILENO, request.output_path, writing) &&
      (request.error_path == nullptr || redirect(STDERR_FILENO, request.error_path, writing))) {
    close_other_descriptors();
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execvpe(request.argv[0], request.argv, request.envp);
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

}  // namespace

pid_t spawn(const SpawnRequest& request) {
  constexpr std::size_t stack_size = std::size_t{128} << 10U;
  std::vector<std::byte> stack(stack_size);
  Child child{request};
  const BlockedSignals blocked;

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

}  // namespace firstk
