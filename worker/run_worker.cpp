#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "firstk/worker.h"
#include "lib/base/cores.h"
#include "lib/base/fail.h"
#include "lib/matrix/blas_product.h"
#include "lib/net/network.h"
#include "lib/wire/local_worker.h"
#include "lib/wire/wire_error.h"
#include "worker/worker.h"

namespace firstk {
namespace {

int threads_to_use(const WorkerOptions& options, const Welcome& welcome) {
  if (options.threads > 0) return options.threads;
  return welcome.threads > 0 ? static_cast<int>(welcome.threads) : usable_cores();
}

// A master that ends closes its sockets a moment before the kernel kills its local workers, which
// must not fill that moment with complaints.
void dial_own_master(Network& network, const Address& address) {
  try {
    network.dial(address, 0);
  } catch (const RunError&) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    throw;
  }
}

// One thread does both the arithmetic and the socket, so a round costs no hand-over between two.
void serve(Worker& worker, Network& network) {
  constexpr Seconds between_looks_at_socket = 100e-6;
  Time next_look = 0;
  while (worker.running()) {
    const Time now = steady_time();
    const Time wake = worker.on_time(now);
    if (worker.can_compute() && now < next_look) {
      worker.compute(steady_time());
    } else if (worker.running()) {
      network.wait(worker.can_compute() ? now : wake);
      next_look = steady_time() + between_looks_at_socket;
    }
  }
}

}  // namespace

void run_worker(const WorkerOptions& options) {
  const Address address = Address::parse(options.master);
  if (options.threads < 0) fail<InputError>("--threads must be at least 1");
  if (!(options.timeout > 0)) fail<InputError>("--timeout must be above 0 seconds");

  const Identity identity{host_name(), static_cast<std::uint64_t>(getpid())};
  Worker::Settings settings{identity, secret_or_environment(options.secret), options.timeout};
  settings.toolkit.add(options.models);
  const char* local_id = std::getenv(worker_id_variable);
  if (local_id != nullptr) {
    // The master has tied its child to itself, but that may be a wrapper that forked us.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    settings.identity.wanted_id = std::strtoull(local_id, nullptr, 10);
    settings.timeout = never;
  }

  const auto network = Network::create();
  Worker worker(*network, settings);
  network->attach(worker);
  if (local_id != nullptr) {
    dial_own_master(*network, address);
  } else {
    network->dial(address, options.timeout);
  }
  for (Time wake = 0; worker.state() == Worker::State::joining;) {
    network->wait(wake);
    wake = worker.on_time(steady_time());
  }
  if (worker.running()) {
    const int threads = threads_to_use(options, worker.welcome());
    set_blas_threads(threads);
    worker.set_threads(static_cast<std::size_t>(threads));
    if (options.on_log && local_id == nullptr) {
      options.on_log(fmt::format("joined {} as worker {}", address.text(), worker.welcome().id));
    }
  }
  try {
    serve(worker, *network);
  } catch (const WireError& error) {
    throw RunError(error.what());
  }
  if (worker.state() != Worker::State::failed) return;
  // Its own master has either ended, or reports the loss itself.
  if (local_id != nullptr && worker.failure().starts_with("lost the master")) return;
  throw RunError(worker.failure());
}

}  // namespace firstk
