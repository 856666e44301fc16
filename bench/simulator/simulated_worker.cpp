#include "bench/simulator/simulated_worker.h"

namespace firstk {
namespace {

constexpr LinkId master_link = 1;

}  // namespace

SimulatedWorker::SimulatedWorker(EventQueue& events, Mesh& mesh, LinkModel link, std::uint64_t seed,
                                 Worker::Settings settings, std::function<void()> wake_master,
                                 Tamper tamper, Worker::RetainedState retained)
    : from_master(events, link, {seed, settings.identity.pid, 0}, [this] { run(); }),
      to_master(events, link, {seed, settings.identity.pid, 1}, std::move(wake_master)),
      station(mesh.add([this] { run(); })),
      events_(events),
      tamper_(std::move(tamper)),
      worker_(*this, std::move(settings), std::move(retained)) {}

void SimulatedWorker::connect(bool is_remote) {
  worker_.on_open(master_link, is_remote ? "simulated:0" : "127.0.0.1:0", events_.now());
}

void SimulatedWorker::kill() {
  alive_ = false;
  to_master.close();
  station.shut_down();
}

Worker::RetainedState SimulatedWorker::disconnect() {
  kill();
  return std::move(worker_).retained();
}

void SimulatedWorker::freeze(Time until) {
  frozen_until_ = std::max(frozen_until_, until);
  events_.at(until, [this] { run(); });
}

void SimulatedWorker::send(LinkId link, const Message& message, Topic topic) {
  if (link != master_link) return station.send(link, message, topic);
  const auto* reply = std::get_if<Reply>(&message);
  if (reply == nullptr || !tamper_) return to_master.send(message, topic);
  Reply changed = *reply;
  tamper_(changed);
  to_master.send(changed, topic);
}

void SimulatedWorker::withdraw(LinkId link, Topic topic) {
  link == master_link ? to_master.withdraw(topic) : station.withdraw(link, topic);
}

void SimulatedWorker::close(LinkId link) { link == master_link ? kill() : station.close(link); }

void SimulatedWorker::run() {
  if (!alive_ || frozen()) return;
  const Time now = events_.now();
  while (std::optional<Message> message = from_master.receive()) {
    worker_.on_message(master_link, std::move(*message), now);
  }
  if (from_master.receiving()) worker_.on_partial(master_link, now);
  if (from_master.ended()) worker_.on_close(master_link, {}, now);
  station.deliver(worker_);
  Time wake = worker_.on_time(now);
  while (worker_.can_compute()) {
    worker_.compute(now);
    wake = worker_.on_time(now);
  }
  if (alarm_ > now && alarm_ <= wake) return;
  alarm_ = wake;
  events_.at(wake, [this] { run(); });
}

}  // namespace firstk
