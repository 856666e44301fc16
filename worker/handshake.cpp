#include "worker/handshake.h"

#include "lib/wire/wire_error.h"

namespace firstk {

std::optional<Join> Handshake::answer(const Message& message, std::string_view secret,
                                      const Identity& identity) {
  if (const auto* challenge = std::get_if<Challenge>(&message)) {
    nonces_ = {challenge->nonce, random_token()};
    return Join{prove(secret, Role::worker, nonces_), nonces_.worker, identity};
  }
  const auto* welcome = std::get_if<Welcome>(&message);
  if (welcome == nullptr || nonces_.worker.empty()) throw WireError("it skipped the handshake");
  if (!verify(welcome->proof, secret, Role::master, nonces_)) {
    throw SecretsDiffer("it does not know the secret");
  }
  return std::nullopt;
}

}  // namespace firstk
