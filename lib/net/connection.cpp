#include "lib/net/connection.h"

#include <fcntl.h>

#include <array>
#include <vector>

#include "lib/wire/codec.h"
#include "lib/wire/wire_error.h"

namespace firstk {

Connection::Connection(asio::ip::tcp::socket socket, Traffic& traffic, Handlers handlers)
    : socket_(std::move(socket)), traffic_(traffic), handlers_(std::move(handlers)) {
  // These fail only where the peer has gone already, which the first read will show.
  std::error_code ignored;
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  socket_.non_blocking(true, ignored);
  fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
}

void Connection::read() {
  if (!socket_.is_open()) return;
  const auto [direct, staging] = reader_.space();
  const std::array buffers{asio::buffer(direct.data(), direct.size()),
                           asio::buffer(staging.data(), staging.size())};
  socket_.async_read_some(buffers, [self = shared_from_this()](auto error, std::size_t received) {
    self->on_read(error, received);
  });
}

void Connection::on_read(std::error_code error, std::size_t received) {
  if (!socket_.is_open()) return;
  if (error) {
    const bool closed = error == asio::error::eof || error == asio::error::connection_reset;
    return end(closed ? "the connection closed" : error.message());
  }
  traffic_.received += received;
  reader_.commit(received);
  try {
    while (socket_.is_open()) {
      const std::optional<Bytes> bytes = reader_.next();
      if (!bytes) break;
      handlers_.on_message(decode(*bytes));
    }
  } catch (const WireError& fault) {
    return end(fault.what());
  } catch (const std::exception& fault) {
    // The message is lost, so the link is of no more use.
    end(fault.what());
    throw;
  }
  if (socket_.is_open() && reader_.in_message()) handlers_.on_partial();
  read();
}

void Connection::send(const Message& message, Topic topic) {
  if (!writable_) return;
  queue_.push(message, topic);
  if (!awaiting_room_) write();
}

// Writes never block and are never left pending, so the queue is free to withdraw what is unsent.
void Connection::write() {
  constexpr std::size_t bytes_per_turn = std::size_t{1} << 20U;
  std::vector<asio::const_buffer> buffers;
  for (std::size_t written = 0; !queue_.empty() && written < bytes_per_turn;) {
    buffers.clear();
    for (const Bytes& piece : queue_.next()) buffers.emplace_back(piece.data(), piece.size());
    std::error_code error;
    const std::size_t count = socket_.write_some(buffers, error);
    if (error == asio::error::would_block) break;
    if (error) {
      // The reading side reports the end, after the peer's last messages.
      socket_.shutdown(asio::socket_base::shutdown_send, error);
      writable_ = false;
      queue_ = {};
      return;
    }
    queue_.consume(count);
    written += count;
    traffic_.sent += count;
  }
  if (queue_.empty()) return;
  awaiting_room_ = true;
  socket_.async_wait(asio::socket_base::wait_write, [self = shared_from_this()](auto /*error*/) {
    self->awaiting_room_ = false;
    self->write();
  });
}

void Connection::close() {
  std::error_code ignored;
  socket_.close(ignored);
  writable_ = false;
  queue_ = {};
}

void Connection::end(const std::string& reason) {
  if (!socket_.is_open()) return;
  close();
  handlers_.on_end(reason);
}

}  // namespace firstk
