#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include "lib/base/option_names.h"

namespace firstk {

inline constexpr const char* secrets_differ =
    "the secrets differ, or one side has none; give both the same @secret_file or FIRSTK_SECRET";

/// 128 unpredictable bits in hexadecimal: a nonce, or a new secret.
std::string random_token();

enum class Role : std::uint8_t { master, worker };

/// The two nonces of one handshake.
struct Nonces {
  std::string master;
  std::string worker;
};

/// Shows that `role` knows the secret, without giving it away or being of use on another link.
std::string prove(std::string_view secret, Role role, const Nonces& nonces);
bool verify(std::string_view proof, std::string_view secret, Role role, const Nonces& nonces);

}  // namespace firstk
