#include "worker/ask_status.h"

#include "lib/base/fail.h"
#include "lib/net/network.h"
#include "lib/wire/user_secret.h"
#include "worker/worker.h"

namespace firstk {

std::string ask_status(const WorkerOptions& options) {
  if (!(options.timeout > 0)) fail<InputError>("@timeout must be above 0 seconds");
  Worker::Settings settings;
  settings.identity.asks_status = true;
  const Secret secret = choose_secret(options.secret);
  settings.secret = secret.text;
  settings.timeout = options.timeout;
  const auto network = Network::create();
  Worker visitor(*network, settings);
  network->attach(visitor, secret.for_network);
  network->dial(Address::parse(options.master), 0);
  for (Time wake = 0; visitor.running();) {
    network->wait(wake);
    wake = visitor.on_time(steady_time());
  }
  if (visitor.state() != Worker::State::dismissed) throw RunError(visitor.failure());
  return visitor.status();
}

}  // namespace firstk
