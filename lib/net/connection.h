#pragma once

// Asio 1.22 uses std::exchange without including its header.
#include <utility>

#include <asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>

#include "lib/wire/frame_reader.h"
#include "lib/wire/send_queue.h"

namespace firstk {

/// One socket, with the messages on their way in and out.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  struct Handlers {
    std::function<void(Message)> on_message;
    std::function<void()> on_partial;
    std::function<void(const std::string& reason)> on_end;
  };

  Connection(asio::ip::tcp::socket socket, Traffic& traffic, Handlers handlers);

  void read();
  void send(const Message& message, Topic topic);
  void withdraw(Topic topic) { queue_.withdraw(topic); }
  [[nodiscard]] std::size_t unsent() const { return queue_.size(); }
  void trust() { reader_.set_message_limit(physical_memory()); }
  /// No handler is called afterwards.
  void close();

 private:
  void on_read(std::error_code error, std::size_t received);
  void write();
  void end(const std::string& reason);

  asio::ip::tcp::socket socket_;
  Traffic& traffic_;
  Handlers handlers_;
  FrameReader reader_;
  SendQueue queue_;
  bool awaiting_room_ = false;
  bool writable_ = true;
};

}  // namespace firstk
