#pragma once

// Asio 1.22 uses std::exchange without including its header.
#include <utility>

#include <asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/net/tls.h"
#include "lib/wire/frame_reader.h"
#include "lib/wire/send_queue.h"

namespace firstk {

/// One socket, with the messages on their way in and out.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  struct Handlers {
    std::function<void(Message)> on_message;
    std::function<void()> on_partial;
    std::function<void(const Closure&)> on_end;
  };

  struct Security {
    TlsContext& context;
    Tls::Side side;
    /// Without this a dialler speaks plain text, and a listener follows the dialler: a tunnel can
    /// make a peer look local to one end only.
    bool needs_tls;
  };

  Connection(asio::ip::tcp::socket socket, Security security, Traffic& traffic, Handlers handlers);

  void start();
  void send(const Message& message, Topic topic);
  void withdraw(Topic topic) { queue_.withdraw(topic); }
  [[nodiscard]] std::size_t unsent() const { return queue_.size(); }
  [[nodiscard]] asio::ip::tcp::endpoint local_endpoint() const {
    std::error_code ignored;
    return socket_.local_endpoint(ignored);
  }
  void trust() { reader_.set_message_limit(physical_memory()); }
  /// No handler is called afterwards.
  void close();

 private:
  using Cause = Closure::Cause;

  std::array<std::span<std::byte>, 2> space();
  void read();
  void on_read(std::error_code error, std::size_t received);
  void take_opening(std::size_t received);
  void take(std::size_t received);
  void deliver();
  bool has_output();
  void write();
  void end(const Closure& closure);

  asio::ip::tcp::socket socket_;
  Security security_;
  Traffic& traffic_;
  Handlers handlers_;
  /// A listener's first bytes, until they show whether the dialler speaks TLS. Empty from then on.
  std::vector<std::byte> opening_;
  std::size_t opening_filled_ = 0;
  std::optional<Tls> tls_;
  FrameReader reader_;
  SendQueue queue_;
  /// Whether the latest read has completed a message.
  bool delivered_ = false;
  bool awaiting_room_ = false;
  bool writable_ = true;
};

}  // namespace firstk
