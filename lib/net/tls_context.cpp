#include "lib/net/tls_context.h"

#include <openssl/evp.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <span>

#include "lib/base/fail.h"

namespace firstk {
namespace {

// The key's name in the handshake, and its salt.
constexpr std::array<unsigned char, 6> key_name{'f', 'i', 'r', 's', 't', 'k'};

// A recorded handshake lets anyone test guesses at the secret, so each guess is made to cost.
bool derive_key(const std::string& secret, TlsContext::Key& key) {
  constexpr int iterations = 20'000;
  return PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), key_name.data(),
                           key_name.size(), iterations, EVP_sha256(), static_cast<int>(key.size()),
                           key.data()) == 1;
}

// OpenSSL takes an external pre-shared key in the form of a session, which it then owns.
SSL_SESSION* session_with_key(SSL* ssl) {
  constexpr std::array<unsigned char, 2> aes_128_gcm_sha256{0x13, 0x01};
  const auto* key = static_cast<const TlsContext::Key*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)));
  const SSL_CIPHER* cipher = SSL_CIPHER_find(ssl, aes_128_gcm_sha256.data());
  SSL_SESSION* session = SSL_SESSION_new();
  if (session != nullptr && cipher != nullptr && SSL_SESSION_set_cipher(session, cipher) == 1 &&
      SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION) == 1 &&
      SSL_SESSION_set1_master_key(session, key->data(), key->size()) == 1) {
    return session;
  }
  SSL_SESSION_free(session);
  return nullptr;
}

int offer_key(SSL* ssl, const EVP_MD* /*digest*/, const unsigned char** name, std::size_t* size,
              SSL_SESSION** session) {
  *name = key_name.data();
  *size = key_name.size();
  *session = session_with_key(ssl);
  return *session != nullptr ? 1 : 0;
}

// Without a key the handshake fails, since there is no certificate to fall back on.
int find_key(SSL* ssl, const unsigned char* name, std::size_t size, SSL_SESSION** session) {
  *session = std::ranges::equal(std::span(name, size), key_name) ? session_with_key(ssl) : nullptr;
  return 1;
}

}  // namespace

SSL_CTX* TlsContext::get() {
  if (context_) return context_.get();
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (context == nullptr || !derive_key(secret_, key_) ||
      SSL_CTX_set_app_data(context, &key_) != 1 ||
      SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1) {
    fail<RunError>("OpenSSL cannot set up TLS 1.3 with AES-128-GCM; check its configuration");
  }
  // Whatever the system's configuration says, a secret that leaks must not open recorded traffic.
  SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_psk_use_session_callback(context, offer_key);
  SSL_CTX_set_psk_find_session_callback(context, find_key);
  context_ = std::move(owner);
  return context;
}

}  // namespace firstk
