#pragma once

#include <string>

namespace firstk {

struct Secret {
  /// What the handshake proves.
  std::string text;
  /// What Network::attach takes. It is empty for the user's own secret, which other machines do
  /// not have.
  std::string for_network;
};

/// The first that is not empty of `given`, FIRSTK_SECRET and `fallback`, or else the user's own.
/// That is in ~/.config/firstk/secret, which only its user can read, and is made at its first use.
/// Throws InputError.
Secret choose_secret(const std::string& given, const std::string& fallback = {});

}  // namespace firstk
