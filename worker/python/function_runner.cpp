#include "worker/python/function_runner.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "lib/base/child_process.h"
#include "lib/base/fail.h"
#include "lib/io/supplier/supplier.h"
#include "worker/python/shared_memory.h"

// A request is a fixed list of 8-byte numbers, most of which say where its parts lie in the shared
// memory. The answer is the length of a text, and that text, which is empty after a success.

namespace firstk {
namespace {

Bytes bytes_of(const auto& items) { return Bytes(std::as_bytes(std::span(items))); }

}  // namespace

class FunctionRunner::Process {
 public:
  explicit Process(std::size_t threads) {
    if (python_interpreter().empty()) {
      fail<RunError>(
          "it knows no Python; start it with the firstk command of the Python package, or set {}",
          python_variable);
    }
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      fail<RunError>("cannot make a socket: {}; check ulimit -n", describe_errno(errno));
    socket_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    memory_.send_descriptor(socket_.get());
    // Python would else import from the current folder, which may hold anything.
    constexpr const char* program =
        "import sys; sys.path[:] = filter(None, sys.path); import firstk._runner; "
        "firstk._runner.main()";
    ChildProcess::Launch launch{.command = {python_interpreter(), "-c", program},
                                .input_descriptor = its_end.get()};
    for (const char* name : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"})
      launch.environment[name] = std::to_string(threads);
    child_ = std::make_unique<ChildProcess>(launch);
  }

  void begin(const Call& call, const Function& function, std::span<const std::uint64_t> serials) {
    const FunctionSpec& spec = call.spec;
    const Block& features = call.rows.features;
    const bool is_new_call =
        std::exchange(call_, {function.serial, spec.call}) != std::pair(function.serial, spec.call);
    has_code_ = std::ranges::count(loaded_, function.serial) == 0;
    std::vector<std::uint64_t> request{0,
                                       function.serial,
                                       spec.call,
                                       features.rows,
                                       features.cols,
                                       size_of(features.element),
                                       size_of(spec.element)};
    std::size_t end = 0;
    const auto reserve = [&](std::size_t size) {
      constexpr std::size_t alignment = 64;
      const std::size_t begin = (end + alignment - 1) / alignment * alignment;
      memory_.grow_to(1 + (end = begin + size));
      request.insert(request.end(), {begin, size});
      return begin;
    };
    const auto put = [&](const Bytes& part, bool is_needed = true) {
      const std::size_t begin = reserve(part.size());
      if (is_needed) std::ranges::copy(part.view(), memory_.bytes().data() + begin);
    };
    put(bytes_of(spec.description), is_new_call);
    put(call.arguments, is_new_call);
    for (const Bytes& part : {features.values, features.columns, features.offsets,
                              spec.has_labels ? call.rows.labels : Bytes(), call.rows.weights,
                              call.rows.offsets, bytes_of(serials)})
      put(part);
    result_bytes_ = spec.padded_size() * size_of(spec.element);
    result_offset_ = reserve(result_bytes_);
    put(has_code_ ? function.code : Bytes());
    request[0] = memory_.bytes().size();
    const Bytes message = bytes_of(request);
    if (send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) refuse_ended();
    is_busy_ = true;
    last_use_ = steady_time();
  }

  bool becomes_idle(Seconds patience) {
    // The worker looks at its sockets between two of these waits.
    constexpr int milliseconds = 2;
    if (!is_busy_) return true;
    if (pollfd wanted{socket_.get(), POLLIN, 0}; poll(&wanted, 1, milliseconds) <= 0) {
      require_activity(patience);
      return false;
    }
    std::uint64_t length = 0;
    receive(&length, sizeof length);
    complaint_.resize(length);
    receive(complaint_.data(), length);
    is_busy_ = false;
    if (has_code_) memory_.release_from(result_offset_ + result_bytes_);
    // After a complaint, the function may not have been loaded.
    if (has_code_ && complaint_.empty()) loaded_.push_back(call_.first);
    return true;
  }

  [[nodiscard]] const std::string& complaint() const { return complaint_; }
  [[nodiscard]] std::span<const std::byte> result() const {
    return memory_.bytes().subspan(result_offset_, result_bytes_);
  }

 private:
  void receive(void* place, std::size_t size) {
    for (auto* next = static_cast<char*>(place); size > 0;) {
      const ssize_t count = recv(socket_.get(), next, size, 0);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) refuse_ended();
      next += count;
      size -= static_cast<std::size_t>(count);
    }
  }

  void require_activity(Seconds patience) {
    // An idle thread that polls may use a little.
    constexpr double least_load = 0.01;
    const Time now = steady_time();
    if (now < last_use_ + patience) return;
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(child_->pid(), &clock) == 0) clock_gettime(clock, &time);
    const Seconds used =
        static_cast<Seconds>(time.tv_sec) + (1e-9 * static_cast<Seconds>(time.tv_nsec));
    if (used - std::exchange(used_, used) < least_load * patience)
      fail<RunError>(
          "a call has used no processor for {} s; check that it does not hang, or give the cluster "
          "a longer timeout",
          patience);
    last_use_ = now;
  }

  [[noreturn]] void refuse_ended() {
    child_->kill();
    const int outcome = child_->wait();
    fail<RunError>(
        "its Python process has ended {} {}; check its memory, the function, and that it can "
        "import firstk",
        outcome < 0 ? "by signal" : "with status", std::abs(outcome));
  }

  Descriptor socket_;
  SharedMemory memory_;
  std::unique_ptr<ChildProcess> child_;
  /// The serials of the functions that it has.
  std::vector<std::uint64_t> loaded_;
  /// The function and the call whose arguments lie in the memory.
  std::pair<std::uint64_t, std::uint64_t> call_;
  bool is_busy_ = false;
  bool has_code_ = false;
  std::size_t result_offset_ = 0;
  std::size_t result_bytes_ = 0;
  std::string complaint_;
  /// When it was last seen to use the processor, and how much it had used.
  Time last_use_ = 0;
  Seconds used_ = 0;
};

FunctionRunner::FunctionRunner(bool is_allowed) : is_allowed_(is_allowed) {}
FunctionRunner::~FunctionRunner() = default;

void FunctionRunner::define(DefineFunction definition) {
  const Lock lock(mutex_);
  functions_.erase(definition.function);
  if (is_allowed_ && definition.code.size() > 0)
    functions_[definition.function] = {++last_serial_, std::move(definition.code)};
}

void FunctionRunner::forget_all() {
  const Lock lock(mutex_);
  functions_.clear();
}

bool FunctionRunner::becomes_idle(Seconds patience) try {
  return !process_ || process_->becomes_idle(patience);
} catch (const RunError&) {
  process_.reset();
  throw;
}

bool FunctionRunner::becomes_free(Seconds patience) {
  end_of_grace_ = std::min(end_of_grace_, steady_time() + grace_);
  if (becomes_idle(patience)) return true;
  if (steady_time() < end_of_grace_) return false;
  process_.reset();
  constexpr Seconds longest_grace = 120;
  grace_ = std::min(2 * grace_, longest_grace);
  return true;
}

void FunctionRunner::begin(const Call& call, std::size_t threads) try {
  end_of_grace_ = never;
  if (!is_allowed_)
    fail<RunError>(
        "it runs no Python functions; start it with @allow_python if you trust its masters");
  Function function;
  std::vector<std::uint64_t> serials;
  {
    const Lock lock(mutex_);
    if (!functions_.contains(call.spec.function))
      fail<RunError>("it has not been sent the function");
    function = functions_.at(call.spec.function);
    for (const auto& [number, each] : functions_) serials.push_back(each.serial);
  }
  if (!process_) process_ = std::make_unique<Process>(threads);
  process_->begin(call, function, serials);
} catch (const RunError&) {
  process_.reset();
  throw;
}

const std::string& FunctionRunner::complaint() const { return process_->complaint(); }
std::span<const std::byte> FunctionRunner::result() const { return process_->result(); }

}  // namespace firstk
