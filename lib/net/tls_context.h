#pragma once

#include <openssl/types.h>

#include <array>
#include <memory>
#include <string>
#include <utility>

namespace firstk {

/// What all of a process's TLS links share: TLS 1.3 with a key that comes from the secret, and no
/// certificates. It costs nothing until the first link needs it.
class TlsContext {
 public:
  using Key = std::array<unsigned char, 32>;

  explicit TlsContext(std::string secret) : secret_(std::move(secret)) {}
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;

  [[nodiscard]] bool has_secret() const { return !secret_.empty(); }
  [[nodiscard]] std::size_t secret_length() const { return secret_.size(); }

  /// Throws RunError.
  SSL_CTX* get();

 private:
  std::string secret_;
  Key key_{};
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace firstk
