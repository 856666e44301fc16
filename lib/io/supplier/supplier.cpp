#include "lib/io/supplier/supplier.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "lib/base/at_exit.h"
#include "lib/base/child_process.h"
#include "lib/base/countdown.h"
#include "lib/base/descriptor.h"
#include "lib/base/fail.h"
#include "lib/base/interruption.h"
#include "lib/base/mutex.h"
#include "lib/base/parse.h"
#include "lib/base/printable.h"
#include "lib/io/common/input_file.h"

// A message is a count of fields, and then each field's size and bytes. The numbers have 8 bytes.
// The first field of an answer is "more", "done" or "error". After "more", the supplier waits for
// an empty message before it goes on, so a new request may drop the rest of an answer.

namespace firstk {
namespace {

std::string& chosen_interpreter() {
  static std::string path;
  return path;
}

std::atomic<bool> supplier_is_awaited = false;
std::atomic<std::uint64_t> supplier_messages = 0;

class SupplierLink {
 public:
  void ask(const std::string& name, const std::vector<std::string>& request,
           const std::function<void(Fields)>& take) {
    const Lock lock(mutex_);
    name_ = name;
    connect();
    supplier_is_awaited = true;
    const AtExit done([] { supplier_is_awaited = false; });
    for (std::vector<Bytes> answer = exchange(request); as_text(answer[0]) != "done";
         answer = exchange({})) {
      if (as_text(answer[0]) != "more")
        throw InputError(fmt::format("{}: {}", name, printable(as_text(answer.back()))));
      take(Fields(answer).subspan(1));
    }
  }

 private:
  void connect() FIRSTK_LOCKING(requires_capability(mutex_)) {
    if (socket_ && is_in_step_ && !(process_ && process_->poll())) return;
    if (const char* number = std::getenv(supplier_variable)) {
      if (socket_) give_up("has broken off");
      socket_ = Descriptor(parse_integer<int>(number).value_or(-1));
      return;
    }
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      fail<RunError>("cannot make a socket: {}; check ulimit -n", describe_errno(errno));
    socket_ = Descriptor(ends[0]);
    const Descriptor its_end(ends[1]);
    // Python would else import from the current folder, which may hold anything.
    constexpr const char* program =
        "import sys; sys.path[:] = filter(None, sys.path); "
        "import firstk._supplier; firstk._supplier.main()";
    process_.emplace(ChildProcess::Launch{.command = {python_interpreter(), "-c", program},
                                          .input_descriptor = its_end.get()});
  }

  std::vector<Bytes> exchange(const std::vector<std::string>& request)
      FIRSTK_LOCKING(requires_capability(mutex_)) {
    is_in_step_ = false;
    std::string message;
    const auto put = [&](std::uint64_t number) {
      message.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    put(request.size());
    for (const std::string& field : request) {
      put(field.size());
      message += field;
    }
    transfer(std::as_writable_bytes(std::span(message)), POLLOUT);

    std::vector<Bytes> answer;
    for (std::uint64_t count = receive_number(); count > 0; --count) {
      const Buffer field(receive_number());
      transfer(field.as<std::byte>(), POLLIN);
      answer.push_back(field.bytes());
    }
    require_sound_answer(!answer.empty());
    is_in_step_ = true;
    ++supplier_messages;
    return answer;
  }

  std::uint64_t receive_number() FIRSTK_LOCKING(requires_capability(mutex_)) {
    std::uint64_t number = 0;
    transfer(std::as_writable_bytes(std::span(&number, 1)), POLLIN);
    return number;
  }

  void transfer(std::span<std::byte> bytes, short direction)
      FIRSTK_LOCKING(requires_capability(mutex_)) {
    // Longer than the clients of object stores take to give up and say why.
    constexpr Seconds patience = 300;
    constexpr int milliseconds_between_looks = 100;
    for (Countdown silence(patience, steady_time()); !bytes.empty();) {
      const ssize_t count =
          direction == POLLIN
              ? recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT)
              : send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count > 0) {
        bytes = bytes.subspan(static_cast<std::size_t>(count));
        continue;
      }
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) give_up("has ended");
      if (silence.expired(steady_time())) give_up(fmt::format("was silent for {} s", patience));
      InterruptionScope::poll();
      pollfd wanted{socket_.get(), direction, 0};
      poll(&wanted, 1, milliseconds_between_looks);
    }
  }

  [[noreturn]] void give_up(std::string_view what) const
      FIRSTK_LOCKING(requires_capability(mutex_)) {
    fail<RunError>(
        "the Python process that reads {} {}; check its memory, and that it can import firstk",
        name_, what);
  }

  Mutex mutex_;
  std::string name_ FIRSTK_GUARDED_BY(mutex_);
  Descriptor socket_ FIRSTK_GUARDED_BY(mutex_);
  std::optional<ChildProcess> process_ FIRSTK_GUARDED_BY(mutex_);
  /// False once a message has been left half sent or half read.
  bool is_in_step_ FIRSTK_GUARDED_BY(mutex_) = true;
};

}  // namespace

void set_python_interpreter(std::string path) { chosen_interpreter() = std::move(path); }

std::string python_interpreter() {
  const char* named = std::getenv(python_variable);
  return chosen_interpreter().empty() && named != nullptr ? named : chosen_interpreter();
}

void ask_supplier(const std::string& name, const std::vector<std::string>& request,
                  const std::function<void(Fields)>& take) {
  if (std::getenv(supplier_variable) == nullptr && python_interpreter().empty()) {
    fail<InputError>(
        "{}: Parquet and URLs are read through the Python package; run the firstk command that "
        "pip install 'firstk[parquet,s3]' gives, or set {} to a Python that has it",
        name, python_variable);
  }
  static SupplierLink link;
  link.ask(name, request, take);
}

void require_sound_answer(bool holds) {
  if (holds) return;
  fail<RunError>("the Python package gave a malformed answer; install the release of this program");
}

std::uint64_t number_in(const Bytes& field) {
  const std::optional<std::uint64_t> number = parse_integer<std::uint64_t>(as_text(field));
  require_sound_answer(number.has_value());
  return number.value_or(0);
}

SupplierActivity supplier_activity() { return {supplier_is_awaited, supplier_messages}; }

}  // namespace firstk
