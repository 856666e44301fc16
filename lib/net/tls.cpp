#include "lib/net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/base/option_names.h"
#include "lib/wire/secret.h"

namespace firstk {
namespace {

constexpr std::size_t record_payload = SSL3_RT_MAX_PLAIN_LENGTH;
// With its header, its tag, and a change of keys before it.
constexpr std::size_t record_room = record_payload + 256;
constexpr std::size_t buffer_size = 8 * record_room;

// AES-GCM is safe for only some millions of records under one key, and OpenSSL does not count them.
constexpr std::uint64_t records_per_key = 4096;

// The listener finds out, and the dialler gets an alert that depends on the listener's OpenSSL.
bool means_another_key(int reason) {
  return reason == SSL_R_BINDER_DOES_NOT_VERIFY || reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR ||
         reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER;
}

}  // namespace

// A handshake record that holds a ClientHello. Read as a frame, its version would make the message
// far larger than a first message may be, so the two cannot be confused.
bool Tls::begins(std::span<const std::byte, sizeof(FrameHeader)> opening) {
  constexpr std::byte three{3};
  return opening[0] == std::byte{SSL3_RT_HANDSHAKE} && opening[1] == three && opening[9] == three &&
         opening[10] == three;
}

Tls::Tls(TlsContext& context, Side side)
    : ssl_(SSL_new(context.get()), SSL_free), wire_(nullptr, BIO_free_all) {
  BIO* inner = nullptr;
  BIO* outer = nullptr;
  if (!ssl_ || BIO_new_bio_pair(&inner, buffer_size, &outer, buffer_size) != 1) {
    fail<RunError>("OpenSSL cannot start a connection; check the free memory");
  }
  wire_.reset(outer);
  SSL_set_bio(ssl_.get(), inner, inner);
  if (side == Side::listener) {
    SSL_set_accept_state(ssl_.get());
    return;
  }
  // Nobody is trusted, so a listener that shows a certificate in place of the key is refused.
  SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr);
  SSL_set_connect_state(ssl_.get());
  try {
    shake_hands();
  } catch (const WireError& error) {
    throw RunError(error.what());
  }
}

std::span<std::byte> Tls::space() {
  char* start = nullptr;
  const int size = std::max(0, BIO_nwrite0(wire_.get(), &start));
  return std::as_writable_bytes(std::span(start, static_cast<std::size_t>(size)));
}

void Tls::commit(std::size_t received) {
  char* start = nullptr;
  BIO_nwrite(wire_.get(), &start, static_cast<int>(received));
}

std::size_t Tls::decrypt(std::span<std::byte> plain) {
  if (!ready_ && !shake_hands()) return 0;
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_read_ex(ssl_.get(), plain.data(), plain.size(), &count);
  if (result == 1) return count;
  throw_unless_waiting(result);
  return 0;
}

bool Tls::can_encrypt() const {
  return ready_ && BIO_ctrl_get_write_guarantee(SSL_get_wbio(ssl_.get())) >= record_room;
}

// OpenSSL never has to hold on to half a write, so what it has not taken can still be withdrawn.
std::size_t Tls::encrypt(std::span<const Bytes> pieces) {
  std::array<std::byte, record_payload> record;
  std::size_t size = 0;
  for (const Bytes& piece : pieces) {
    const std::size_t count = std::min(piece.size(), record.size() - size);
    std::copy_n(piece.data(), count, record.data() + size);
    size += count;
  }
  if (++records_ % records_per_key == 0) SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED);
  if (SSL_write(ssl_.get(), record.data(), static_cast<int>(size)) <= 0) {
    // Reading then fails too, which ends the link.
    ready_ = false;
    return 0;
  }
  return size;
}

std::span<const std::byte> Tls::outgoing() {
  if (BIO_ctrl_pending(wire_.get()) == 0) return {};
  char* start = nullptr;
  const int size = BIO_nread0(wire_.get(), &start);
  return std::as_bytes(std::span(start, static_cast<std::size_t>(size)));
}

void Tls::consume(std::size_t written) {
  char* start = nullptr;
  BIO_nread(wire_.get(), &start, static_cast<int>(written));
}

bool Tls::shake_hands() {
  ERR_clear_error();
  if (const int result = SSL_do_handshake(ssl_.get()); result != 1) {
    throw_unless_waiting(result);
    return false;
  }
  // A handshake that used the key counts as a resumed session.
  if (SSL_session_reused(ssl_.get()) != 1) throw WireError("it does not know the secret");
  ready_ = true;
  return true;
}

void Tls::throw_unless_waiting(int result) {
  const int outcome = SSL_get_error(ssl_.get(), result);
  if (outcome == SSL_ERROR_WANT_READ) return;
  const bool was_ready = std::exchange(ready_, false);
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (outcome == SSL_ERROR_ZERO_RETURN) throw WireError("the connection closed");
  const char* cause = ERR_reason_error_string(error);
  if (cause == nullptr) cause = "OpenSSL gives no reason";
  if (was_ready) fail<WireError>("TLS failed: {}; check the network between the two", cause);
  if (means_another_key(ERR_GET_REASON(error))) throw SecretsDiffer(spell_options(secrets_differ));
  fail<WireError>("the TLS handshake failed: {}; both ends must be firstk, with the same secret",
                  cause);
}

}  // namespace firstk
