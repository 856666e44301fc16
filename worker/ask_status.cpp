#include "worker/ask_status.h"

#include "lib/base/fail.h"
#include "lib/net/network.h"
#include "lib/wire/user_secret.h"
#include "worker/worker.h"

namespace firstk {

std::string ask_status(const WorkerOptions& options) {
  if (!(options.timeout > 0)) fail<InputError>("--timeout must be above 0 seconds");
  Worker::Settings settings;
  settings.identity.asks_status = true;
  const std::string given_secret = secret_or_environment(options.secret);
  settings.secret = given_secret.empty() ? user_secret() : given_secret;
  settings.timeout = options.timeout;
  const auto network = Network::create();
  Worker visitor(*network, settings);
  network->attach(visitor, given_secret);
  network->dial(Address::parse(options.master), 0);
  for (Time wake = 0; visitor.running();) {
    network->wait(wake);
    wake = visitor.on_time(steady_time());
  }
  if (visitor.state() != Worker::State::dismissed) throw RunError(visitor.failure());
  return visitor.status();
}

}  // namespace firstk
