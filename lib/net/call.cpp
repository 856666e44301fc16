#include "lib/net/call.h"

#include <chrono>

namespace firstk {

void Call::cancel() {
  handler_ = nullptr;
  timer_.cancel();
  std::error_code ignored;
  for (asio::ip::tcp::socket& socket : sockets_) socket.close(ignored);
}

void Call::try_next() {
  if (!handler_ || sockets_.size() == endpoints_.size()) return;
  asio::ip::tcp::socket& socket = sockets_.emplace_back(timer_.get_executor());
  socket.async_connect(
      endpoints_[sockets_.size() - 1],
      [self = shared_from_this(), &socket](auto error) { self->on_connect(socket, error); });
  timer_.expires_after(
      std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<Seconds>(head_start)));
  timer_.async_wait([self = shared_from_this()](auto error) {
    if (!error) self->try_next();
  });
}

void Call::on_connect(asio::ip::tcp::socket& socket, std::error_code error) {
  if (!handler_) return;
  std::error_code ignored;
  // Dialling a free port of one's own machine can connect the socket to itself.
  if (!error && socket.local_endpoint(ignored) == socket.remote_endpoint(ignored)) {
    socket.set_option(asio::socket_base::linger(true, 0), ignored);
    error = asio::error::connection_refused;
  }
  if (error) socket.close(ignored);
  if (error && ++failures_ < endpoints_.size()) return try_next();
  const Handler handler = std::move(handler_);
  asio::ip::tcp::socket winner = std::move(socket);
  cancel();
  handler(error, std::move(winner));
}

}  // namespace firstk
