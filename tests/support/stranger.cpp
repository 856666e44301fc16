#include "tests/support/stranger.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "lib/wire/address.h"
#include "lib/wire/codec.h"

namespace firstk::test {

Stranger::Stranger(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const Address parsed = Address::parse(address);
  sockaddr_in target{AF_INET, htons(parsed.port)};
  if (inet_pton(AF_INET, parsed.host.c_str(), &target.sin_addr) != 1 ||
      connect(socket_.get(), reinterpret_cast<sockaddr*>(&target), sizeof(target)) != 0) {
    throw std::runtime_error("cannot connect to " + address);
  }
}

void Stranger::start_tls(const std::string& secret) {
  tls_.emplace(context_.emplace(secret), Tls::Side::dialler);
  while (!tls_->can_encrypt()) {
    if (!exchange_records()) throw std::runtime_error("the connection ended in the handshake");
    reader_.commit(tls_->decrypt(reader_.space()[1]));
  }
}

void Stranger::send(const RawBytes& bytes) {
  if (!tls_) return inject(bytes);
  for (std::span rest(bytes); !rest.empty(); flush_records()) {
    rest = rest.subspan(tls_->encrypt(std::array{Bytes(rest)}));
  }
}

// The other end may have heard enough and closed, which `receive` will show.
void Stranger::inject(std::span<const std::byte> bytes) {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<Message> Stranger::receive() {
  while (true) {
    if (const std::optional<Bytes> bytes = reader_.next()) return decode(*bytes);
    const auto [direct, staging] = reader_.space();
    const std::span<std::byte> space = direct.empty() ? staging : direct;
    const std::size_t count = tls_ ? tls_->decrypt(space) : read(space);
    if (count == 0 && !(tls_ && exchange_records())) return std::nullopt;
    reader_.commit(count);
  }
}

std::string Stranger::name() const {
  sockaddr_in own{};
  socklen_t size = sizeof(own);
  getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&own), &size);
  std::array<char, INET_ADDRSTRLEN> host{};
  inet_ntop(AF_INET, &own.sin_addr, host.data(), host.size());
  return Address{host.data(), ntohs(own.sin_port)}.text();
}

std::size_t Stranger::read(std::span<std::byte> space) {
  return static_cast<std::size_t>(
      std::max<ssize_t>(0, recv(socket_.get(), space.data(), space.size(), 0)));
}

bool Stranger::exchange_records() {
  flush_records();
  const std::size_t count = read(tls_->space());
  tls_->commit(count);
  return count > 0;
}

void Stranger::flush_records() {
  for (auto records = tls_->outgoing(); !records.empty(); records = tls_->outgoing()) {
    inject(records);
    tls_->consume(records.size());
  }
}

}  // namespace firstk::test
