#pragma once

#include <optional>
#include <string_view>

#include "lib/wire/messages.h"
#include "lib/wire/secret.h"

namespace firstk {

/// The dialler's side of the handshake, after its Hello. Gate is the listener's.
class Handshake {
 public:
  /// Returns the answer to a Challenge, and nothing for a Welcome that proves the secret. Throws
  /// WireError for any other message.
  [[nodiscard]] std::optional<Join> answer(const Message& message, std::string_view secret,
                                           const Identity& identity);

 private:
  Nonces nonces_;
};

}  // namespace firstk
