#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <ctime>
#include "firstk/worker.h"
#include "lib/base/cores.h"
#include "lib/base/fail.h"
#include "lib/base/memory_limit.h"
#include "lib/base/stand_in.h"
#include "lib/io/supplier/supplier.h"
#include "lib/matrix/blas_product.h"
#include "lib/net/network.h"
#include "lib/wire/local_worker.h"
#include "lib/wire/user_secret.h"
#include "worker/python/function_runner.h"
#include "worker/worker.h"

namespace firstk {
namespace {

using State = Worker::State;

std::atomic<bool> is_serving = false;
std::atomic<bool> told_to_leave = false;

void on_termination(int /*signal*/) {
  if (!is_serving) _exit(0);
  told_to_leave = true;
}

void pause_for(Seconds seconds) {
  std::this_thread::sleep_for(std::chrono::duration<Seconds>(seconds));
}

int threads_to_use(const WorkerOptions& options, const Welcome& welcome) {
  if (options.threads > 0) return options.threads;
  return welcome.threads > 0 ? static_cast<int>(welcome.threads) : usable_cores();
}

std::optional<Address> advertised_address(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const bool has_port =
      text.starts_with('[') ? !text.ends_with(']') : std::ranges::count(text, ':') == 1;
  return Address::parse(has_port ? text : text + ":0");
}

void join(Worker& worker, Network& network) {
  for (Time wake = 0; worker.state() == State::joining;) {
    network.wait(wake);
    wake = worker.on_time(steady_time());
  }
}

constexpr Seconds between_looks_at_signal = 0.1;

/// The processor time that the process has used outside the calling thread.
Seconds processor_time() {
  const auto read = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<Seconds>(time.tv_sec) + (1e-9 * static_cast<Seconds>(time.tv_nsec));
  };
  return read(CLOCK_PROCESS_CPUTIME_ID) - read(CLOCK_THREAD_CPUTIME_ID);
}

/// Serves the sockets while the main thread is in one long slice of arithmetic. A call that hangs
/// uses no processor. The worker then falls silent, so that the master gives its work to others.
void serve_during_slice(Worker& worker, Network& network,
                        const std::atomic<bool>& slice_has_ended) {
  // The host's other threads, or a loop that polls, may use a little.
  constexpr double least_load = 0.03;
  constexpr Seconds between_looks_at_processor = 0.01;
  const Seconds heartbeat = worker.welcome().heartbeat_interval;
  Time last_progress = steady_time();
  Time last_look = last_progress;
  std::uint64_t supplied = supplier_activity().messages;
  for (Seconds used = processor_time(); !slice_has_ended;) {
    const Time now = steady_time();
    // To wait for the supplier is no hang, but only its answers are progress of the job.
    const SupplierActivity supplier = supplier_activity();
    if (supplier.is_awaited) last_progress = now;
    if (std::exchange(supplied, supplier.messages) != supplier.messages) worker.note_progress();
    if (now > last_look + (heartbeat / 2)) {
      const Seconds before = std::exchange(used, processor_time());
      if (used - before > least_load * (now - std::exchange(last_look, now))) {
        last_progress = now;
        worker.note_progress();
      }
    }
    if (told_to_leave) worker.leave();
    if (now > last_progress + (2 * heartbeat)) {
      pause_for(between_looks_at_processor);
    } else {
      network.wait(std::min(worker.on_time(now), now + between_looks_at_signal));
    }
  }
}

// One thread does both the arithmetic and the sockets, so a round costs no hand-over between two.
// Only a slice that takes long has another thread stand in at the sockets.
void serve(Worker& worker, Network& network, bool has_own_models) {
  constexpr Seconds between_looks_at_socket = 100e-6;
  StandIn sockets;
  const Lock lock(sockets);
  bool has_stand_in = false;
  const std::function<void(PacedWork&)> advance =
      [&](PacedWork& work) FIRSTK_LOCKING(requires_capability(sockets)) {
        // A second thread makes every allocation and system call dearer, which the shortest rounds
        // feel.
        constexpr double surely_short = 1e6;
        const double flops = work.work().flops;
        if (!has_stand_in && !has_own_models && flops > 0 && flops < surely_short)
          return work.advance();
        if (!std::exchange(has_stand_in, true)) {
          sockets.start({std::min(0.05, worker.welcome().heartbeat_interval / 2),
                         std::bind_front(serve_during_slice, std::ref(worker), std::ref(network)),
                         [&] { network.wake(); }});
        }
        sockets.unlock();
        work.advance();
        sockets.lock();
        sockets.rethrow_failure();
      };
  Time next_look = 0;
  is_serving = true;
  while (worker.running() && !told_to_leave) {
    const Time now = steady_time();
    const Time wake = std::min(worker.on_time(now), now + between_looks_at_signal);
    if (worker.can_compute() && now < next_look) {
      worker.compute(steady_time(), advance);
    } else if (worker.running()) {
      network.wait(worker.can_compute() ? now : wake);
      next_look = steady_time() + between_looks_at_socket;
    }
  }
  is_serving = false;
  worker.leave();
}

/// Joins a master and serves it, and dials again for as long as the options say.
class ReconnectLoop {
 public:
  explicit ReconnectLoop(const WorkerOptions& options)
      : options_(options), address_(Address::parse(options.master)) {
    settings_.identity = {host_name(), static_cast<std::uint64_t>(getpid())};
    settings_.identity.host_memory = physical_memory();
    settings_.identity.memory_limit = memory_limit();
    settings_.identity.group_memory = group_memory();
    settings_.identity.takes_every_core = options.threads == 0 && usable_cores() > 1 &&
                                          usable_cores() == sysconf(_SC_NPROCESSORS_ONLN);
    settings_.secret = secret_.text;
    settings_.timeout = options.timeout;
    settings_.context.add(options.models);
    const char* allowed = std::getenv(allow_python_variable);
    settings_.context.runner = std::make_shared<FunctionRunner>(
        options.allow_python || (allowed != nullptr && std::string_view(allowed) == "1"));
    // A worker ends with the process of Dask or Ray that has started it.
    if (std::getenv(supplier_variable) != nullptr) prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (const char* id = std::getenv(worker_id_variable)) {
      // The master has tied its child to itself, but that may be a wrapper that forked us.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      local_ = true;
      settings_.identity.wanted_id = std::strtoull(id, nullptr, 10);
      settings_.timeout = never;
    }
  }

  void run() {
    // Links that break sooner than this, again and again, use up the timeout.
    constexpr Seconds settled_link = 1;
    for (Time deadline = steady_time() + patience();;) {
      const auto network = Network::create();
      Worker worker(*network, settings_, std::exchange(retained_, {}));
      network->attach(worker, secret_.for_network);
      if (advertised_) network->advertise(*advertised_);
      dial(*network, deadline);
      worker.set_free_part(static_cast<double>(free_memory()) /
                           static_cast<double>(physical_memory()));
      join(worker, *network);
      const bool joined = worker.running();
      const Time start = steady_time();
      if (joined) work(worker, *network);
      if (told_to_leave) return log("left, as SIGTERM asked");
      if (joined && (!std::exchange(has_served_, true) || steady_time() - start > settled_link)) {
        deadline = steady_time() + patience();
      }
      if (!goes_on(worker, joined, deadline)) return;
      retained_ = std::move(worker).retained();
    }
  }

 private:
  [[nodiscard]] Seconds patience() const { return options_.keep ? never : options_.timeout; }

  void log(const std::string& text) const {
    if (options_.on_log && !local_) options_.on_log(text);
  }

  void dial(Network& network, Time deadline) const {
    try {
      network.dial(address_,
                   local_ ? 0 : std::max(0.0, std::ceil((deadline - steady_time()) * 10) / 10));
    } catch (const RunError&) {
      // A master that ends closes its sockets a moment before the kernel kills its local workers,
      // which must not fill that moment with complaints.
      if (local_) pause_for(1);
      throw;
    }
  }

  void work(Worker& worker, Network& network) {
    const int threads = threads_to_use(options_, worker.welcome());
    set_blas_threads(threads);
    worker.set_threads(static_cast<std::size_t>(threads));
    settings_.identity.wanted_id = worker.welcome().id;
    // Its master says so, and would else quote this line among the errors of the engine.
    if (!is_launched_)
      log(fmt::format("joined {} as worker {}", address_.text(), worker.welcome().id));
    serve(worker, network, !options_.models.empty());
  }

  /// Throws RunError where the worker has failed for good.
  [[nodiscard]] bool goes_on(const Worker& worker, bool joined, Time deadline) const {
    // Long enough for a master whose job is over to have gone.
    constexpr Seconds between_links = 0.25;
    if (worker.state() == State::killed_by_injection) return options_.keep;
    if (worker.state() == State::dismissed) {
      if (options_.keep) log("the job is over; waiting for the next");
      if (options_.keep) pause_for(between_links);
      return options_.keep;
    }
    const State state = worker.state();
    // Its own master has either ended, or reports the loss itself.
    if (local_ && (state == State::cut_off || state == State::turned_away)) return false;
    // A master that is crowded, has no place for us yet, or is just ending, turns workers away.
    const bool may_pass = state == State::turned_away || (has_served_ && state == State::cut_off) ||
                          (has_served_ && !joined && state == State::refused);
    if (!may_pass || !redials_ || steady_time() >= deadline) {
      throw RunError(worker.failure());
    }
    log(worker.failure() + "; dialling again");
    if (!joined) pause_for(4 * between_links);
    return true;
  }

  const WorkerOptions& options_;
  Address address_;
  std::optional<Address> advertised_ = advertised_address(options_.advertise);
  Secret secret_ = choose_secret(options_.secret);
  Worker::Settings settings_;
  Worker::RetainedState retained_;
  bool is_launched_ = std::getenv(no_redial_variable) != nullptr;
  bool redials_ = options_.keep || (options_.redial && !is_launched_);
  bool local_ = false;
  bool has_served_ = false;
};

void check(const WorkerOptions& options) {
  if (options.threads < 0) fail<InputError>("@threads must be at least 1");
  if (!(options.timeout > 0)) fail<InputError>("@timeout must be above 0 seconds");
  if (options.keep && !options.redial)
    fail<InputError>("@keep and @no_redial contradict; leave one out");
}

}  // namespace

void run_worker(const WorkerOptions& options) {
  check(options);
#ifdef M_TRIM_THRESHOLD
  // Each round frees large results. Given back to the kernel, their pages would fault in the next.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
  ReconnectLoop loop(options);
  std::signal(SIGTERM, on_termination);
  loop.run();
}

}  // namespace firstk
