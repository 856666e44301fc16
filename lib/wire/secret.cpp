#include "lib/wire/secret.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "lib/base/fail.h"

namespace firstk {

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) {
    fail<RunError>("the system gives no random numbers: {}", describe_errno(errno));
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string prove(std::string_view secret, Role role, const Nonces& nonces) {
  const std::string key(secret);
  const std::string text = fmt::format(
      "firstk {} {} {}", role == Role::master ? "master" : "worker", nonces.master, nonces.worker);
  std::array<unsigned char, 32> digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           nullptr) == nullptr) {
    fail<RunError>("OpenSSL cannot compute HMAC-SHA256; check its configuration");
  }
  return {digest.begin(), digest.end()};
}

bool verify(std::string_view proof, std::string_view secret, Role role, const Nonces& nonces) {
  const std::string expected = prove(secret, role, nonces);
  return proof.size() == expected.size() &&
         CRYPTO_memcmp(proof.data(), expected.data(), expected.size()) == 0;
}

}  // namespace firstk
