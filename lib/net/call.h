#pragma once

// Asio 1.22 uses std::exchange without including its header.
#include <utility>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "lib/base/time.h"

namespace firstk {

/// Connects to whichever address of a host answers first. Each address has a head start over the
/// next, so a silent one costs no more than that.
class Call : public std::enable_shared_from_this<Call> {
 public:
  using Handler = std::function<void(std::error_code, asio::ip::tcp::socket)>;

  static constexpr Seconds head_start = 0.25;

  /// There is at least one endpoint. The handler is called once, and never from within `start`.
  Call(asio::io_context& io, std::vector<asio::ip::tcp::endpoint> endpoints, Handler handler)
      : endpoints_(std::move(endpoints)), handler_(std::move(handler)), timer_(io) {}

  void start() { try_next(); }
  /// The handler is not called afterwards.
  void cancel();

 private:
  void try_next();
  void on_connect(asio::ip::tcp::socket& socket, std::error_code error);

  std::vector<asio::ip::tcp::endpoint> endpoints_;
  Handler handler_;
  asio::steady_timer timer_;
  /// One for each endpoint that has been tried.
  std::deque<asio::ip::tcp::socket> sockets_;
  std::size_t failures_ = 0;
};

}  // namespace firstk
