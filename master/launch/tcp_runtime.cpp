#include "master/launch/tcp_runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "lib/base/interruption.h"
#include "lib/net/network.h"
#include "master/launch/launched_workers.h"
#include "master/launch/listening.h"
#include "master/launch/local_workers.h"

namespace firstk {
namespace {

// The host's signals are for the host's threads.
void block_signals_in_this_thread() {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

class TcpRuntime final : public Runtime {
 public:
  [[nodiscard]] Outbox& outbox() override { return *network_; }
  [[nodiscard]] Time now() const override { return steady_time(); }
  [[nodiscard]] Traffic traffic() const override { return network_->traffic(); }
  [[nodiscard]] std::string address() const override { return address_.text(); }
  [[nodiscard]] std::string running_launcher() override {
    return launched_workers_.describe_running();
  }

  void start(const Settings& settings, Master& master, Recorder& recorder) override {
    master_ = &master;
    local_ = settings.local();
    settings_ = &settings;
    require_descriptors(settings);
    network_->attach(master, settings.network_secret);
    address_ = network_->listen(settings.listen.value_or(Address{"127.0.0.1", 0}));
    warn_of_loopback(settings, address_);
    settings.log(local_ ? LogLevel::detail : LogLevel::info,
                 fmt::format("listening on {} for {} workers", address(), settings.workers));

    std::packaged_task<void()> launch([&] {
      if (local_) local_workers_.start(settings, address_, recorder);
      if (!settings.launch.empty()) launched_workers_.start(settings, address_, now());
    });
    std::future<void> launched = launch.get_future();
    thread_ = std::thread([this, task = std::move(launch)]() mutable {
      block_signals_in_this_thread();
      task();
      stand_in();
    });
    try {
      launched.get();
    } catch (...) {
      stop();
      throw;
    }
  }

  void stop() noexcept override {
    lock();
    local_workers_.end();
    if (!local_) dismiss();
    launched_workers_.end();
    stopping_.set_value();
    thread_.join();
    unlock();
  }

  void lock() override {
    ++visits_;
    if (mutex_.try_lock()) return;
    wanted_ = true;
    network_->wake();
    mutex_.lock();
    wanted_ = false;
  }

  void unlock() override { mutex_.unlock(); }

  void step(Time until) override {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    // A message that is half handled cannot be left.
    const InterruptionScope uninterrupted([] {});
    network_->wait(std::min(until, wake_));
    if (const std::error_code error = network_->take_accept_error()) warn_of(error);
    const Time time = now();
    wake_ = local_workers_.watch(master_->members(), time);
    wake_ = std::min(wake_, launched_workers_.watch(master_->members(), time));
    wake_ = std::min(wake_, master_->on_time(time));
  }

 private:
  // The host program may have used up the descriptors since the start.
  void warn_of(std::error_code accept_error) {
    if (std::exchange(warned_of_accepting_, true)) return;
    settings_->log(LogLevel::warning, fmt::format("cannot accept a connection: {}; check ulimit -n",
                                                  accept_error.message()));
  }

  // Takes over once the host has stayed away for a whole pause.
  void stand_in() {
    constexpr std::chrono::milliseconds pause(10);
    const std::future<void> stopped = stopping_.get_future();
    for (std::uint64_t seen = 0; stopped.wait_for(pause) == std::future_status::timeout;) {
      if (std::exchange(seen, visits_.load()) != seen) continue;
      const std::unique_lock lock(mutex_, std::try_to_lock);
      if (!lock || failure_) continue;
      try {
        for (wake_ = 0; !wanted_;) step(never);
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
  }

  // Gives the goodbyes a moment to leave. A frozen worker is not waited for any longer.
  void dismiss() noexcept {
    const Time deadline = now() + 0.2;
    try {
      Membership& members = master_->members();
      members.dismiss();
      while (members.count(Membership::Presence::present) > 0 && now() < deadline) step(deadline);
    } catch (const std::exception&) {
      return;  // The workers see the connection close instead.
    }
  }

  std::unique_ptr<Network> network_ = Network::create();
  LocalWorkers local_workers_;
  LaunchedWorkers launched_workers_;
  const Settings* settings_ = nullptr;
  Master* master_ = nullptr;
  bool local_ = true;
  bool warned_of_accepting_ = false;
  Address address_;
  Time wake_ = 0;

  std::mutex mutex_;
  std::atomic<bool> wanted_ = false;
  std::atomic<std::uint64_t> visits_ = 0;
  std::promise<void> stopping_;
  /// What went wrong while standing in, for the host's next step.
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Runtime> tcp_runtime() { return std::make_unique<TcpRuntime>(); }

}  // namespace firstk
